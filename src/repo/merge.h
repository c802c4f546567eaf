/* Three-way merges, in memory. */
#pragma once
#include "repo/tree.h"

/* The tree of a merge of two commits, following no rename. A conflict is ERROR_INVALID and names
 * its files. */
bool merge_commits(git_oid *tree, git_repository *repo, const git_oid *ours, const git_oid *theirs,
		   GError **error);
/* Whether making `change` to `ours` gives exactly `result`, without a conflict. */
bool merge_gives(git_repository *repo, const Change *change, const Entry *ours,
		 const Entry *result);
/* A change as a unified diff. With `context` 0, only its added and removed lines. */
char *merge_patch(git_repository *repo, const Change *change, unsigned context, GError **error);
