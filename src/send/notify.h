/* Tells the owner of alarms. It needs no arming, no database and no free disk. */
#pragma once

#include "trust/office.h"

typedef struct {
	/* From a tick: what kept it from its work, or "" for nothing. NULL keeps the last word. */
	const char *trouble;
	bool ping;
	/* Not 0 for `reeve watch`, which tells only of a host that is silent this long. */
	gint64 watch;
} NotifyOptions;

/* Sets *open to the number of alarms, and `told`, which the caller prints, to the news of them.
 * Fails when news or the ping could not be delivered. */
bool notify(size_t *open, GString *told, Office *office, const NotifyOptions *options,
	    GError **error);
