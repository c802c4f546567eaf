/* People decide with plain git: merging approves, and deleting the branch refuses. This reads
 * those decisions. */
#pragma once
#include "proposal/record.h"

/* Every proposal, or only the open ones, as things stand now, oldest first. Writes nothing to git.
 */
json_t *settle_list(Office *office, bool only_open, GError **error);
/* Records the decisions, and deletes the branches that are finished with. With `agent`, it may
 * leave out the others'. The caller holds record_lock. */
bool settle_record(Office *office, const char *agent, GError **error);
/* The proposal with this id, unique start of an id, or branch name. */
json_t *settle_find(Office *office, const char *name, GError **error);
