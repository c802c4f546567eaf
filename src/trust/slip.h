/* Content that git made and nobody saw, which is held under every kind of approval: an agent's edit
 * carried to a protected path, or two edits of an item blended into one. */
#pragma once

#include "trust/office.h"

/* `candidates` starts as NULL, and keeps squash_candidates from one commit to the next. */
bool slip_judge(Office *office, const git_oid *commit, json_t **candidates, GError **error);
