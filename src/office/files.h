/* Where rules are read from: a commit's tree, or the work tree for `reeve check`. */
#pragma once
#include "office/node.h"
#include "repo/tree.h"

typedef struct {
	const git_tree *tree; /* borrowed; NULL means `folder` */
	const char *folder;
} Files;

typedef enum {
	PATH_ABSENT,
	PATH_FILE,
	PATH_FOLDER,
	PATH_OTHER,
} PathKind;

PathKind files_kind(const Files *files, const char *path);
/* The names in a folder, sorted, without README.md and dot files. */
GStrv files_list(const Files *files, const char *folder);
GBytes *files_read(const Files *files, const char *path, size_t limit, GError **error);
/* NULL when the file is absent, or unreadable: that adds a problem. */
char *files_text(const Files *files, const char *path, GPtrArray *problems);
Node *files_yaml(const Files *files, const char *path, GPtrArray *problems);
