/* A folder that holds the part of a git tree that some patterns match. It is kept between runs
 * and updated by tree diff, so that a run costs what it touches. */
#pragma once
#include "repo/tree.h"

/* Makes `folder` hold exactly those files. `tree` may be NULL. */
bool workspace_update(const char *folder, const git_tree *tree, const char *const *patterns,
		      GError **error);
/* Writes or removes one file, as `entry` says. */
bool workspace_put(int folder, git_repository *repo, const char *path, const Entry *entry,
		   GError **error);

/* The note beside the folder that says what it holds. Without a valid one it is rebuilt. */
char *workspace_note_path(const char *folder);
bool workspace_write_note(const char *folder, const git_tree *tree, const char *const *patterns,
			  GError **error);
