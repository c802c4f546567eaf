#include "sandbox/inventory.h"

#include "base/file.h"
#include "base/parallel.h"
#include "office/pattern.h"

#include <string.h>

enum {
	BATCH_FILES = 128,
	FILES_A_THREAD = 512,
};

typedef struct Folder Folder;

struct Folder {
	char *path;
	Folder *parent;
	ino_t inode;
	GPtrArray *files; /* of Change, borrowed */
	bool is_displaced, is_suspected;
	int is_touched; /* threads set it */
};

typedef struct {
	Folder *folder;
	guint first;
} Batch;

struct Inventory {
	int top;
	GPtrArray *files;
	GPtrArray *folders; /* each after its parent; the first is the top */
	GHashTable *by_path;
	const struct timespec *since;
	GArray *batches;
};

static void folder_free(void *pointer)
{
	Folder *folder = pointer;

	g_ptr_array_unref(folder->files);
	g_free(folder->path);
	g_free(folder);
}

void inventory_free(Inventory *inventory)
{
	g_array_unref(inventory->batches);
	g_hash_table_unref(inventory->by_path);
	g_ptr_array_unref(inventory->folders);
	g_clear_pointer(&inventory->files, g_ptr_array_unref);
	g_free(inventory);
}

static Folder *add_folder(Inventory *inventory, char *path, Folder *parent, ino_t inode)
{
	Folder *folder = g_new(Folder, 1);

	*folder = (Folder){
		.path = path, .parent = parent, .inode = inode, .files = g_ptr_array_new()
	};
	g_ptr_array_add(inventory->folders, folder);
	g_hash_table_insert(inventory->by_path, path, folder);
	return folder;
}

static Folder *folder_of(Inventory *inventory, const char *path, GError **error)
{
	const char *slash = strrchr(path, '/');
	g_autofree char *name = g_strndup(path, slash ? (size_t)(slash - path) : 0);
	Folder *known = g_hash_table_lookup(inventory->by_path, name);
	Folder *parent = known ? NULL : folder_of(inventory, name, error);
	struct stat status;

	if (!parent)
		return known;
	if (fstatat(inventory->top, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		return add_folder(inventory, g_steal_pointer(&name), parent, status.st_ino);
	error_set_errno(error, "look at /desk/%s", name);
	return NULL;
}

Inventory *inventory_take(int top, const git_tree *tree, const char *const *patterns,
			  GError **error)
{
	g_autoptr(Inventory) inventory = g_new(Inventory, 1);

	*inventory = (Inventory){
		.top = top,
		.files = tree_compare(NULL, tree, pattern_filter, patterns, error),
		.folders = g_ptr_array_new_with_free_func(folder_free),
		.by_path = g_hash_table_new(g_str_hash, g_str_equal),
		.batches = g_array_new(false, false, sizeof(Batch)),
	};
	if (!inventory->files)
		return NULL;
	/* The walk always begins there. */
	add_folder(inventory, g_strdup(""), NULL, 0)->is_touched = true;
	for (guint i = 0; i < inventory->files->len; i++) {
		Change *file = inventory->files->pdata[i];

		if (!entry_is_file(&file->new))
			continue;

		Folder *folder = folder_of(inventory, file->path, error);

		if (!folder)
			return NULL;
		g_ptr_array_add(folder->files, file);
	}
	return g_steal_pointer(&inventory);
}

bool inventory_changed_since(const struct stat *status, const struct timespec *since)
{
	return status->st_ctim.tv_sec > since->tv_sec ||
	       (status->st_ctim.tv_sec == since->tv_sec &&
		status->st_ctim.tv_nsec >= since->tv_nsec);
}

/* Nothing is looked up below what has taken a folder's place, for that may be a link. */
static void check_folder(const Inventory *inventory, Folder *folder)
{
	struct stat status;

	folder->is_displaced =
		folder->parent->is_displaced ||
		fstatat(inventory->top, folder->path, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		!S_ISDIR(status.st_mode) || status.st_ino != folder->inode;
	if (folder->is_displaced || inventory_changed_since(&status, inventory->since))
		folder->is_touched = true;
}

/* The folder's own time shows that its names are as they were, so it need not be listed. */
static void check_batch(guint index, void *data)
{
	const Inventory *inventory = data;
	const Batch *batch = &g_array_index(inventory->batches, Batch, index);
	Folder *folder = batch->folder;
	g_auto(Fd) at = openat(inventory->top, folder->path, O_PATH | O_CLOEXEC);
	size_t prefix = strlen(folder->path) + 1;
	guint end = MIN(batch->first + BATCH_FILES, folder->files->len);

	for (guint i = batch->first; i < end && !g_atomic_int_get(&folder->is_touched); i++) {
		const Change *file = folder->files->pdata[i];
		struct stat status;

		if (fstatat(at, file->path + prefix, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    inventory_changed_since(&status, inventory->since))
			g_atomic_int_set(&folder->is_touched, true);
	}
}

/* From the leaves up, since the walk must pass through a folder to reach those inside it. */
static void spread(const Inventory *inventory)
{
	for (guint i = inventory->folders->len; i-- > 1;) {
		const Folder *folder = inventory->folders->pdata[i];

		folder->parent->is_touched |= folder->is_touched;
	}
}

static void check_files(Inventory *inventory)
{
	GArray *batches = g_array_set_size(inventory->batches, 0);

	for (guint i = 0; i < inventory->folders->len; i++) {
		Batch batch = { .folder = inventory->folders->pdata[i] };

		for (; !batch.folder->is_touched && batch.first < batch.folder->files->len;
		     batch.first += BATCH_FILES)
			g_array_append_val(batches, batch);
	}
	parallel_each(batches->len, parallel_threads_for(inventory->files->len, FILES_A_THREAD),
		      check_batch, inventory);
}

void inventory_check(Inventory *inventory, const struct timespec *since, GHashTable *suspects)
{
	inventory->since = since;
	for (guint i = 1; i < inventory->folders->len; i++)
		check_folder(inventory, inventory->folders->pdata[i]);
	spread(inventory);
	check_files(inventory);
	spread(inventory);
	for (guint i = 0; i < inventory->folders->len; i++) {
		Folder *folder = inventory->folders->pdata[i];

		if (!folder->is_touched || folder->is_suspected)
			continue;
		folder->is_suspected = true;
		for (guint k = 0; k < folder->files->len; k++) {
			Change *file = folder->files->pdata[k];

			g_hash_table_insert(suspects, file->path, file);
		}
	}
}

FolderFate inventory_fate(const Inventory *inventory, const char *path, ino_t inode)
{
	const Folder *folder = g_hash_table_lookup(inventory->by_path, path);

	if (!folder)
		return FOLDER_NEW;
	if (folder->inode != inode)
		return FOLDER_REPLACED;
	return folder->is_touched ? FOLDER_TOUCHED : FOLDER_UNTOUCHED;
}
