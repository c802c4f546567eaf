/* /desk: a workspace that an agent may write to, and from which its edits are collected. Only
 * files whose change time is new are read, and an agent cannot set that. */
#pragma once
#include "repo/tree.h"

typedef struct {
	char *path;
	Entry old;
	GBytes *content; /* NULL when it was deleted */
	bool executable;
} Edit;

typedef struct Desk Desk;

/* Borrows `tree` and `patterns`. Until desk_collect succeeds, the next run gets a new folder. */
Desk *desk_prepare(const char *folder, const git_tree *tree, const char *const *patterns,
		   GError **error);
void desk_free(Desk *desk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Desk, desk_free)

/* The edits (of Edit), sorted by path. It then undoes them, so that no run sees another's. */
GPtrArray *desk_collect(Desk *desk, GError **error);
