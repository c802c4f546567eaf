/* How rules, time and runs change a pulse. Pure: the caller stores the result, or only looks. */
#pragma once
#include "health/outcome.h"
#include "health/pulse.h"

/* What is true of a component now, besides its rules. */
typedef struct {
	gint64 now;
	gint64 arrived;	     /* the earliest that its rules can have arrived */
	const char *tip;     /* of the trusted branch */
	const char *retired; /* the last commit that retired it, or NULL */
	bool stopped;	     /* paused or disarmed */
	gint64 resumed;	     /* when a pause ran out, or 0 */
} Circumstances;

/* Takes up new rules. An expectation is replaced by another, but dropped only by a retirement.
 * `component` is NULL when its file is gone. */
void heartbeat_expect(json_t *pulse, const Component *component, const Circumstances *now);
/* "file", "schedule", "trigger" or "set-up" when the component has lost that; else NULL. */
const char *heartbeat_lost(const json_t *pulse, const Component *component);
/* When a steady count that no `expect` rule speaks of fell to zero; else 0. */
gint64 heartbeat_zeroed(const json_t *pulse, const Component *component);

/* The slot to run now, or 0. Slots missed together give one. */
gint64 heartbeat_due_slot(const json_t *pulse, const Component *component, gint64 now);
/* The first slot with no beat after it, if its grace has passed; else 0. */
gint64 heartbeat_missed_slot(const json_t *pulse, const Component *component, gint64 now);
/* Whether a run was queued within the grace, so that lateness is already being cured. */
bool heartbeat_is_coming(const json_t *pulse, gint64 now);

typedef struct {
	gint64 started, ended;
	Outcome outcome;
	bool is_beat;
	const char *hint;      /* why not, in Reeve's own words; may be NULL */
	const json_t *metrics; /* NULL when no program ran */
} Beat;

void heartbeat_record(json_t *pulse, const Beat *beat);
