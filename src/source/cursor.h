/* Which messages an `each:` component has yet to deal with. */
#pragma once
#include "source/maildir.h"
#include "store/store.h"

typedef struct {
	GPtrArray *all;	    /* of Mail; owns them */
	GPtrArray *waiting; /* untried ones first, then the oldest first */
	/* Mail that was over a week old when the component first looked, and is left alone. */
	guint too_old;
} Waiting;

void waiting_clear(Waiting *waiting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Waiting, waiting_clear)

/* With `patient`, a message that has failed stays out until its backoff has passed. */
bool cursor_waiting(Waiting *out, Store *store, const char *component, const Source *source,
		    bool patient, GError **error);
/* Call once the message's result is durable. */
bool cursor_advance(Store *store, const char *component, const char *item, GError **error);
bool cursor_fail(Store *store, const char *component, const char *item, const char *cause,
		 GError **error);
