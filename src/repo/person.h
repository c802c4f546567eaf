/* Commits made because a person typed a command. They go through that person's own `git`, with
 * its identity, signing and care for uncommitted work. Only commands may include this (P1). */
#pragma once
#include "repo/tree.h"

/* Runs git in `folder` and returns what it printed. `input` may be NULL. */
char *person_git(const char *folder, const char *const *arguments, const char *input,
		 GError **error);
/* Git's idea of who this is, or else the login name at this machine. */
void person_identify(char **name, char **email, const char *folder);

bool person_fetch(git_repository *repo, const char *remote, GError **error);
bool person_push(git_repository *repo, const char *remote, const char *refspec, GError **error);

typedef struct {
	const char *branch;
	const git_oid *tip; /* where the branch must still be; zero for a first commit */
	const git_oid *tree;
	const git_oid *merged; /* a second parent, or NULL */
	const char *message;
	/* Of Change, or NULL: paths that the checkout takes from the commit whatever it holds. */
	const GPtrArray *forced;
	bool must_sign;
	/* When set, the branch is this remote's, and the commit is pushed there. */
	const char *remote;
	git_repository *mirror; /* has the tree and the parents, if the repository itself may not */
} PersonCommit;

/* Commits, moves the branch and brings its checkout along. On failure the branch is unmoved. */
bool person_commit(git_oid *out, git_repository *repo, const PersonCommit *commit, GError **error);
