/* Who armed, approved and sent what, from git alone. */
#pragma once

#include "trust/snapshot.h"

/* {at, commit, switches, messages}, as things stood at `time`. With `to_the_end`, what is dated
 * later counts too. A switch is {name, state, since, by, proof, commit}, and a message is
 * {id, state, sent, approved, by, proof, commit, agent, run, model, rules, instructions}. With an
 * `id`, only that message is listed. */
json_t *audit_take(const Snapshot *snapshot, gint64 time, bool to_the_end, const char *id,
		   GError **error);
