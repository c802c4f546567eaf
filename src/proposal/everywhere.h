/* Proposals in the office and in the other repositories together. Those of another have "repo" and
 * "url". */
#pragma once

#include "trust/snapshot.h"

/* As settle_list. */
json_t *everywhere_list(const Snapshot *snapshot, bool only_open, GError **error);

/* The other repositories (of Office) whose record has a proposal open. */
GPtrArray *everywhere_waiting(const Snapshot *snapshot, GError **error);

/* The other repository that has this proposal, or NULL. */
Office *everywhere_find(const Snapshot *snapshot, const char *name);
