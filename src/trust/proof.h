/* Whether a person approved what is on the trusted branch. Proof belongs to a (path, content) pair.
 * Under `approval: branch`, write access is the proof, so all that is held is content that git
 * made and nobody saw: an agent's edit carried to a protected path, or two edits of an item. */
#pragma once
#include "repo/tree.h"
#include "trust/office.h"

#define TRAILER_PROPOSAL "Reeve-Proposal"
/* Its value is a blob's id, a space and the path. */
#define TRAILER_ACCEPT "Reeve-Accept"
#define TRAILER_RETIRE "Reeve-Retire"

/* Judges the commits that are new since the last call, and returns what `tree`, the tree of
 * `tip`, holds without proof: path to {why, blob, old_blob, old_mode}. `old` is the last
 * proven content. */
json_t *proof_held(Office *office, const git_oid *tip, const git_tree *tree, GError **error);
/* The last tip that was judged, for when the branch itself is gone. Hosts only. */
bool proof_judged(git_oid *out, Office *office, GError **error);
/* Whether the commit says that an agent wrote it, or quotes one that does. */
bool proof_is_from_agent(const git_commit *commit);
