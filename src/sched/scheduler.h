/* The one event loop, for `reeve tick` and `reeve daemon`: plan, start children, collect them. */
#pragma once

#include "base/error.h"

typedef struct {
	const char *folder;
	unsigned job_limit;
	bool once; /* a tick: end when all that was due is done */
} SchedulerOptions;

/* Sets *is_well unless an alarm is open at the end. SIGTERM and SIGINT stop it cleanly. */
bool scheduler_run(bool *is_well, const SchedulerOptions *options, GError **error);
