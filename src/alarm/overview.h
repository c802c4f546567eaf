/* The whole office at a glance, for `status`, `watch` and the alarms that go out. Taking one never
 * fails: what cannot be read is an alarm. It changes nothing in git, and no expectation. */
#pragma once

#include "trust/snapshot.h"

typedef struct {
	Office *office;
	/* Each of these is NULL if it could not be read. */
	Snapshot *snapshot;
	GPtrArray *roster; /* of Member */
	GPtrArray *items;  /* of Item: the unsent ones */
	json_t *proposals; /* the open ones */

	json_t *health; /* name to a word */
	json_t *alarms;
	gint64 last_tick;
	GTimeZone *zone;
} Overview;

/* `trouble`, which may be NULL, is what last kept the scheduler from its work. */
void overview_take(Overview *out, Office *office, const char *trouble);

/* From another clone, as of its last fetch: the components, and whether the host has ticked in
 * the last `within` seconds. */
void overview_watch(Overview *out, Office *office, gint64 within);

void overview_clear(Overview *overview);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Overview, overview_clear)
