/* Who armed, approved and sent what, from git alone. */
#pragma once

#include "trust/snapshot.h"

/* {at, commit, switches, messages}, as things stood at `time`. With `to_the_end`, what is dated
 * later counts too. switches  [{name, state, since, by, proof, commit}]; state: armed, paused, held
 * or ended messages  [{id, state, sent, approved, by, proof, commit, agent, run, model, rules,
 * instructions}] */
json_t *audit_take(const Snapshot *snapshot, gint64 time, bool to_the_end, GError **error);
