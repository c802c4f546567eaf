/* Recognising a proposal on the trusted branch, however it was merged. */
#pragma once
#include "proposal/record.h"
#include "repo/tree.h"

/* What the proposal's head changes, as Change, against where it left the history of `trusted`. */
GPtrArray *landing_changes(git_repository *repo, const json_t *proposal, const git_oid *trusted,
			   GError **error);
/* Sets "landed" on each proposal that a commit in since..trusted brought: as itself, as a rebased
 * copy, or squashed. */
bool landing_find(git_repository *repo, const json_t *proposals, const git_oid *trusted,
		  const git_oid *since, GError **error);
/* Whether the head is still the agent's one commit, with nothing of a person's on it. */
bool landing_is_untouched(git_repository *repo, const json_t *proposal);
/* Whether deleting the branch of an approved proposal would lose nobody's work. */
bool landing_is_complete(git_repository *repo, const json_t *proposal, const git_oid *trusted);
