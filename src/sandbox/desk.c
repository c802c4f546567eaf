#include "sandbox/desk.h"

#include "sandbox/ignore.h"
#include "sandbox/inventory.h"
#include "sandbox/walk.h"
#include "sandbox/workspace.h"

#include <string.h>
#include <unistd.h>

enum {
	EDIT_FILES = 5000,
	EDIT_BYTES = 64 * MIB,
	CLOCK_SLACK_US = 1000,
};

#define FOLDER "folder"
#define ABSENT "absent"

struct Desk {
	char *folder, *note;
	Fd top;
	const git_tree *tree;
	const char *const *patterns;
	Inventory *inventory;
	GHashTable *unseen; /* path to Change, of a touched folder, until the walk meets it */
	gint64 clock_offset;
	Ignores *ignores; /* may be NULL */
	/* What desk_settle found: path to a file's stamp, FOLDER or ABSENT. */
	GHashTable *settled;

	struct timespec started;
	/* The folder being walked that was moved here, if any: its files' times prove nothing. */
	char *moved;
	GPtrArray *edits;
	GPtrArray *strays, *spoilt; /* paths to remove; Changes to write again */
	Allowance allowance;
};

void desk_free(Desk *desk)
{
	file_close(&desk->top);
	g_clear_pointer(&desk->inventory, inventory_free);
	g_hash_table_unref(desk->unseen);
	g_ptr_array_unref(desk->edits);
	g_ptr_array_unref(desk->strays);
	g_ptr_array_unref(desk->spoilt);
	g_hash_table_unref(desk->settled);
	g_clear_pointer(&desk->ignores, ignores_free);
	g_free(desk->folder);
	g_free(desk->note);
	g_free(desk->moved);
	g_free(desk);
}

static gint64 clock_offset(void)
{
	return g_get_real_time() - g_get_monotonic_time();
}

Desk *desk_prepare(const char *folder, const git_tree *tree, const char *const *patterns,
		   GError **error)
{
	g_autoptr(Desk) desk = g_new(Desk, 1);

	*desk = (Desk){
		.folder = g_strdup(folder),
		.note = workspace_note_path(folder),
		.top = -1,
		.tree = tree,
		.patterns = patterns,
		.unseen = g_hash_table_new(g_str_hash, g_str_equal),
		.clock_offset = clock_offset(),
		.edits = g_ptr_array_new_with_free_func(edit_free),
		.settled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.strays = g_ptr_array_new_with_free_func(g_free),
		.spoilt = g_ptr_array_new(),
		.allowance = { .label = "/desk", .files = EDIT_FILES, .bytes = EDIT_BYTES },
	};
	/* Emptying the note voids it, and dates the run's start by the file system's own clock. */
	if (!workspace_update(folder, tree, patterns, error) ||
	    !file_write(AT_FDCWD, desk->note, "", 0, 0600, error))
		return NULL;
	return g_steal_pointer(&desk);
}

bool desk_take_inventory(Desk *desk, GError **error)
{
	if (desk->inventory)
		return true;
	desk->top = open(desk->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (desk->top < 0)
		return fail_errno(error, "open %s", desk->folder);
	desk->inventory = inventory_take(desk->top, desk->tree, desk->patterns, error);
	return desk->inventory != NULL;
}

void desk_obey_gitignore(Desk *desk)
{
	desk->ignores = ignores_new(desk->tree);
}

static bool may_have_changed(const Desk *desk, const Found *found)
{
	return desk->moved || inventory_changed_since(&found->status, &desk->started);
}

static void find_suspects(Desk *desk)
{
	struct stat note;

	/* If the clock was set back meanwhile, times prove nothing and every file is read. */
	desk->started = (struct timespec){ 0 };
	if (clock_offset() > desk->clock_offset - CLOCK_SLACK_US && stat(desk->note, &note) == 0)
		desk->started = note.st_ctim;
	g_clear_pointer(&desk->moved, g_free);
	inventory_check(desk->inventory, &desk->started, desk->unseen);
}

static bool walk_desk(Desk *desk, Visit visit, GError **error)
{
	return walk(AT_FDCWD, desk->folder, "/desk", visit, desk, error);
}

static bool is_untouched(const Desk *desk, const Found *found)
{
	return S_ISDIR(found->status.st_mode) &&
	       inventory_fate(desk->inventory, found->path, found->status.st_ino) ==
		       FOLDER_UNTOUCHED;
}

/* Follows the walk into and out of moved folders. True for what the tree has here too. */
static bool meet(Desk *desk, const Found *found)
{
	if (desk->moved && !g_str_has_prefix(found->path, desk->moved))
		g_clear_pointer(&desk->moved, g_free);
	if (!S_ISDIR(found->status.st_mode))
		return g_hash_table_contains(desk->unseen, found->path);

	FolderFate fate = inventory_fate(desk->inventory, found->path, found->status.st_ino);

	if (!desk->moved && (fate == FOLDER_NEW || fate == FOLDER_REPLACED))
		desk->moved = g_strconcat(found->path, "/", NULL);
	return fate != FOLDER_NEW;
}

static bool is_ignored(const Desk *desk, const Found *found)
{
	return desk->ignores &&
	       ignores_match(desk->ignores, found->path, S_ISDIR(found->status.st_mode));
}

static char *stamp_of(const Found *found)
{
	return S_ISDIR(found->status.st_mode) ? g_strdup(FOLDER) : walk_stamp(found);
}

static Walking settle(const Found *found, void *data, GError **error G_GNUC_UNUSED)
{
	Desk *desk = data;
	bool is_known = meet(desk, found);

	if (is_known ? is_untouched(desk, found) : is_ignored(desk, found))
		return WALK_PAST;
	if (is_known && (S_ISDIR(found->status.st_mode) || !may_have_changed(desk, found)))
		g_hash_table_remove(desk->settled, found->path);
	else
		g_hash_table_insert(desk->settled, g_strdup(found->path), stamp_of(found));
	return WALK_ON;
}

static bool note_all(Desk *desk, GError **error)
{
	GHashTableIter files;
	void *path;

	find_suspects(desk);
	g_hash_table_iter_init(&files, desk->unseen);
	while (g_hash_table_iter_next(&files, &path, NULL))
		g_hash_table_insert(desk->settled, g_strdup(path), g_strdup(ABSENT));
	return walk_desk(desk, settle, error);
}

bool desk_settle(Desk *desk, GError **error)
{
	return note_all(desk, error) && walk_await_tick(desk->top, error);
}

bool desk_lay(Desk *desk, const GPtrArray *edits, GError **error)
{
	for (guint i = 0; edits && i < edits->len; i++) {
		const Edit *edit = edits->pdata[i];

		g_hash_table_remove(desk->settled, edit->path);
		if (!edit_make(edit, desk->top, error))
			return false;
	}
	return true;
}

static bool is_settled(const Desk *desk, const Found *found)
{
	const char *noted = g_hash_table_lookup(desk->settled, found->path);
	g_autofree char *stamp = noted ? stamp_of(found) : NULL;

	return noted && g_str_equal(noted, stamp);
}

static bool has_content(const Desk *desk, const Found *found, const Entry *old)
{
	g_autofree char *path = g_build_filename(desk->folder, found->path, NULL);
	git_oid id;

	return S_ISREG(found->status.st_mode) &&
	       (found->status.st_mode & S_IXUSR) == (old->mode & S_IXUSR) &&
	       (size_t)found->status.st_size ==
		       repo_object_size(git_tree_owner(desk->tree), &old->id) &&
	       fchmodat(found->at, found->name, old->mode & 0755, 0) == 0 &&
	       git_odb_hashfile(&id, path, GIT_OBJECT_BLOB) == 0 && git_oid_equal(&id, &old->id);
}

static Edit *add_edit(Desk *desk, const char *path, const Change *file)
{
	Edit *edit = g_new0(Edit, 1);

	edit->path = g_strdup(path);
	if (file)
		edit->old = file->new;
	g_ptr_array_add(desk->edits, edit);
	return edit;
}

/* A mode or a time would be a word from one run to the next. */
static bool reset_folder(int at, const char *name, GError **error)
{
	return (fchmodat(at, name, 0700, 0) == 0 && utimensat(at, name, NULL, 0) == 0) ||
	       fail_errno(error, "reset %s", name);
}

static Walking collect(const Found *found, void *data, GError **error)
{
	Desk *desk = data;
	bool is_known = meet(desk, found), is_folder = S_ISDIR(found->status.st_mode);
	bool was_settled = is_settled(desk, found);
	Change *file = NULL;

	if (is_untouched(desk, found))
		return WALK_PAST;
	if (is_known && is_folder)
		return !may_have_changed(desk, found) ||
		       reset_folder(found->at, found->name, error);
	if (is_known)
		g_hash_table_steal_extended(desk->unseen, found->path, NULL, (void **)&file);
	if (file && !was_settled && !may_have_changed(desk, found))
		return WALK_ON;
	g_ptr_array_add(desk->strays, g_strdup(found->path));
	if (file)
		g_ptr_array_add(desk->spoilt, file);
	if (was_settled || (file && has_content(desk, found, &file->new)))
		return WALK_ON;
	if (!file && is_ignored(desk, found))
		return WALK_PAST;
	if (is_folder)
		return allowance_count(&desk->allowance, 0, error);

	Edit *edit = add_edit(desk, found->path, file);

	edit->executable = found->status.st_mode & S_IXUSR;
	edit->content = allowance_read(&desk->allowance, found, error);
	return edit->content != NULL;
}

static bool add_deletions(Desk *desk, GError **error)
{
	GHashTableIter files;
	void *path, *file;

	g_hash_table_iter_init(&files, desk->unseen);
	while (g_hash_table_iter_next(&files, &path, &file)) {
		const char *noted = g_hash_table_lookup(desk->settled, path);

		g_ptr_array_add(desk->spoilt, file);
		if (g_strcmp0(noted, ABSENT) == 0 || g_strcmp0(noted, FOLDER) == 0)
			continue;
		add_edit(desk, path, file);
		if (!allowance_count(&desk->allowance, 0, error))
			return false;
	}
	return true;
}

/* Every link is a stray, so none is left for the writing to follow. */
static bool undo(Desk *desk, GError **error)
{
	if (!reset_folder(AT_FDCWD, desk->folder, error))
		return false;
	for (guint i = 0; i < desk->strays->len; i++)
		if (!file_remove(desk->top, desk->strays->pdata[i], error))
			return false;
	for (guint i = 0; i < desk->spoilt->len; i++) {
		const Change *file = desk->spoilt->pdata[i];

		if (!workspace_put(desk->top, git_tree_owner(desk->tree), file->path, &file->new,
				   error))
			return false;
	}
	return workspace_write_note(desk->folder, desk->tree, desk->patterns, error);
}

static int compare_edits(const void *a, const void *b)
{
	return strcmp((*(Edit *const *)a)->path, (*(Edit *const *)b)->path);
}

GPtrArray *desk_collect(Desk *desk, GError **error)
{
	find_suspects(desk);
	if (!walk_desk(desk, collect, error) || !add_deletions(desk, error) || !undo(desk, error))
		return NULL;
	g_ptr_array_sort(desk->edits, compare_edits);
	return g_ptr_array_ref(desk->edits);
}
