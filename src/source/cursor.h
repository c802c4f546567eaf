/* Which messages or rows an `each:` component has yet to deal with. */
#pragma once
#include "source/listing.h"
#include "store/store.h"

enum {
	/* After this many failures an item is set aside, until a person runs the component. */
	CURSOR_TRIES = 8,
};

typedef struct {
	Listing all;
	GPtrArray
		*waiting; /* untried ones, the oldest first; then the longest since its last try */
	guint untried;
	/* Mail from before `start`, a week before the component's first look, is left alone. */
	gint64 start;
	guint too_old;
} Waiting;

void waiting_clear(Waiting *waiting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Waiting, waiting_clear)

/* With `patient`, an item that has failed stays out until its backoff has passed, and for good once
 * it is set aside. `scope` may be NULL for a Maildir. */
bool cursor_waiting(Waiting *out, Store *store, const char *component, const Source *source,
		    const Scope *scope, bool patient, GError **error);
/* Call once the item's result is durable. */
bool cursor_advance(Store *store, const char *component, const char *item, GError **error);
bool cursor_fail(Store *store, const char *component, const char *item, const char *cause,
		 GError **error);
/* How many items have failed, and are either set aside or still being tried. */
int cursor_count_failed(Store *store, const char *component, bool set_aside);

/* Times and marks that go with a component's cursor; 0 when there is none. */
typedef enum {
	MARK_POLLED,  /* when a job last looked at the source */
	MARK_BACKLOG, /* a job has yet to reach some untried items */
	MARK_TOLD,    /* the `start` that a report has named */
} Mark;

gint64 cursor_mark(Store *store, const char *component, Mark mark);
bool cursor_set_mark(Store *store, const char *component, Mark mark, gint64 value, GError **error);
