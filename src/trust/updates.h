/* What the forge has said about who moved the trusted branch. It is kept in the host's folder,
 * since a forge forgets, and is never read from git, where a team member could write it.
 *
 * An update is {before, after, login, at}. When it merged a pull request it has `pull`, that
 * request's branch. Without `login`, nobody is known to have made it. */
#pragma once

#include "trust/office.h"

Store *updates_open(const Office *office, GError **error);
bool updates_put(Store *updates, const json_t *update, GError **error);

/* The updates that lead from `judged` to `tip`, oldest first. When one is not known, *missing is
 * its `after` and the list holds only the later ones; else it is zero. */
json_t *updates_trace(git_oid *missing, Store *updates, git_repository *repo, const git_oid *judged,
		      const git_oid *tip, GError **error);

/* The first-parent commits from `judged` to `tip`, as updates that name nobody. */
json_t *updates_by_commit(git_repository *repo, const git_oid *judged, const git_oid *tip,
			  GError **error);

git_oid update_id(const json_t *update, const char *key);
