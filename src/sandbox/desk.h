/* /desk: a workspace that an agent may write to, and from which its edits are collected. Only
 * files whose change time is new are read, and an agent cannot set that. Call these only while
 * no sandbox has the folder. */
#pragma once
#include "sandbox/edit.h"

typedef struct Desk Desk;

/* Borrows `tree` and `patterns`. Until desk_collect succeeds, the next run gets a new folder. */
Desk *desk_prepare(const char *folder, const git_tree *tree, const char *const *patterns,
		   GError **error);
/* Due before anything writes to it, and before the calls below. A second call does nothing. */
bool desk_take_inventory(Desk *desk, GError **error);
void desk_free(Desk *desk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Desk, desk_free)

/* New files that the tree's .gitignore files ignore will be no edits, and count for no limit. */
void desk_obey_gitignore(Desk *desk);
/* Nothing that has been done to it so far will be an edit. */
bool desk_settle(Desk *desk, GError **error);
/* Makes these edits (of Edit), as the agent would. `edits` may be NULL. */
bool desk_lay(Desk *desk, const GPtrArray *edits, GError **error);

/* The edits (of Edit), sorted by path. It then undoes all that was done, so that no run sees
 * another's. */
GPtrArray *desk_collect(Desk *desk, GError **error);
