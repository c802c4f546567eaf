/* Judging one update of the trusted branch under `approval: forge` or `signature`. Each guarded
 * path that it changes is held unless the owner who answers for that path is proven to have done
 * it. */
#pragma once

#include "repo/tree.h"
#include "trust/office.h"

/* Protected paths and specs, as a TreeFilter. */
bool verdict_guards(const char *path, bool is_folder, const void *unused);

/* False when it takes authority away, or restores a rule. Its `old` must be what is in force. */
bool verdict_needs_proof(git_repository *repo, const Change *change);

bool verdict_pass(Office *office, const json_t *authority, const json_t *update, GError **error);

/* Sets *accepts when the update is an owner's `reeve accept ALL`. */
bool verdict_accepts_all(bool *accepts, Office *office, const json_t *authority,
			 const json_t *update, GError **error);
