/* What a desk held before a run: its files, by folder, and the inode of each folder. With it the
 * walk for a run's edits can pass over the folders in which nothing has changed. */
#pragma once
#include "repo/tree.h"

#include <sys/stat.h>

typedef struct Inventory Inventory;

/* Borrows `top`, the open desk, which must hold just what the patterns match of the tree. */
Inventory *inventory_take(int top, const git_tree *tree, const char *const *patterns,
			  GError **error);
void inventory_free(Inventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_free)

/* Finds each folder in or below which anything may have changed since that time, and adds its files
 * to `suspects` (path to a borrowed Change). No folder is added twice. */
void inventory_check(Inventory *inventory, const struct timespec *since, GHashTable *suspects);

typedef enum {
	FOLDER_NEW,	 /* there was none at this path */
	FOLDER_REPLACED, /* there was, but not this one */
	FOLDER_TOUCHED,
	FOLDER_UNTOUCHED,
} FolderFate;

/* After inventory_check. */
FolderFate inventory_fate(const Inventory *inventory, const char *path, ino_t inode);
bool inventory_changed_since(const struct stat *status, const struct timespec *since);
