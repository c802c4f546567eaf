/* Whether a person approved what is on the trusted branch. Proof belongs to a (path, content) pair,
 * at the update that brought it. slip.h has what is held under every `approval:`, and verdict.h
 * what `forge` and `signature` add. */
#pragma once

#include "trust/holds.h"
#include "trust/office.h"

#define TRAILER_PROPOSAL "Reeve-Proposal"
/* Its value is a blob's id, a space and the path; or the parent's id, a space and ALL. */
#define TRAILER_ACCEPT "Reeve-Accept"
#define TRAILER_RETIRE "Reeve-Retire"

/* Judges the commits that are new since the last call, and returns what lacks proof at `tip`, as
 * holds_in gives it. What only waits for the forge's word has "pending". */
json_t *proof_held(Office *office, const git_oid *tip, GError **error);

/* The last commit that was judged. Hosts only. */
bool proof_judged(git_oid *out, Office *office, GError **error);
/* Has judging begin again from what the host's record says. */
bool proof_restart(Office *office, GError **error);

bool proof_retire(Store *store, const char *name, const git_oid *commit, GError **error);

/* Whether the commit says that an agent wrote it, or quotes one that does. */
bool proof_is_from_agent(const git_commit *commit);
