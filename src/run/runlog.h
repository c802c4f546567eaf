/* The record of a run, a JSON object that passes from worker to guard and into the `runs` table:
 *
 *   id, component, trigger, item, rules, model, started   known at the start
 *   ended, outcome, cause, tokens, effects, metrics, report, log, transcript   at the end
 *
 * These steer what else its end changes, and are not stored:
 *
 *   dry_run      it leaves the heartbeat and the cursor alone
 *   beat         it counts as a heartbeat
 *   hint         why not, with none of an agent's text: alarms quote it
 *   interrupted  Reeve was told to stop, so `slot` is given back if it is set
 */
#pragma once

#include "health/outcome.h"
#include "trust/office.h"

/* `cause` and `hint` may be NULL. */
void runlog_set_outcome(json_t *record, Outcome outcome, const char *cause, const char *hint);
Outcome runlog_outcome(const json_t *record);

bool runlog_begin(Office *office, const json_t *record, GError **error);
/* Stores the result, the cursor and the beat together. */
bool runlog_end(Office *office, json_t *record, GError **error);

/* Whether a run has begun and not ended. */
bool runlog_has_open(bool *out, Store *store, const char *name, GError **error);
/* Fails the runs that a crash left open. The caller holds the component's lock. */
bool runlog_recover(Office *office, const char *name, GError **error);
