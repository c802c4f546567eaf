/* Branches, by their short names. */
#pragma once
#include "repo/repo.h"

#define BRANCH_LOCAL "refs/heads/"
#define BRANCH_FETCHED "refs/remotes/origin/"
/* In a mirror: where both sides last agreed, which tells a deletion there from a branch not yet
 * pushed. */
#define BRANCH_AGREED "refs/agreed/"

/* The tip of `name` under `space`, one of those above; zero when there is no such branch. */
bool branch_tip(git_oid *out, git_repository *repo, const char *space, const char *name,
		GError **error);
/* Name to git_oid, for every branch that starts with `prefix`. */
GHashTable *branch_list(git_repository *repo, const char *space, const char *prefix,
			GError **error);
/* The work tree that has this branch checked out, or NULL. */
char *branch_checkout(git_repository *repo, const char *name);

/* The only way that unattended Reeve moves a ref (P1): it refuses all but proposals and its own
 * branches. Zero means absent, for either id. ERROR_BUSY when the branch is not at `from`.
 * Success means on disk. It leaves no line in a reflog. */
bool branch_move(git_repository *repo, const char *name, const git_oid *from, const git_oid *to,
		 GError **error);
/* Git cannot keep a branch `reeve` beside `reeve/ledger`: fails if such a one is in the way. */
bool branch_check_room(git_repository *repo, GError **error);
/* Whether branch_move would take this name. */
bool branch_is_reeves(const char *name);

/* Notes in a host's own mirror what the remote has. It refuses any other repository. */
bool branch_set_in_mirror(git_repository *mirror, const char *space, const char *name,
			  const git_oid *to, GError **error);
#define BRANCH_MIRROR_NAME "mirror.git"
/* Whether rules may name it as a branch for people: valid, and none of Reeve's own. */
bool branch_may_be_named(const char *name);
