#include "sandbox/desk.h"

#include "office/pattern.h"
#include "sandbox/walk.h"
#include "sandbox/workspace.h"

#include <string.h>
#include <unistd.h>

enum {
	EDIT_FILES = 5000,
	EDIT_BYTES = 64 * MIB,
	CLOCK_SLACK_US = 1000,
};

struct Desk {
	char *folder, *note;
	Fd top;
	const git_tree *tree;
	const char *const *patterns;
	GPtrArray *files;    /* of Change */
	GHashTable *unseen;  /* path to Change, until the walk meets it */
	GHashTable *folders; /* path to inode */
	gint64 clock_offset;

	struct timespec started;
	/* The folder being walked that was moved here, if any: its files' times prove nothing. */
	char *moved;
	GPtrArray *edits, *new_folders;
	Allowance allowance;
};

static void edit_free(void *pointer)
{
	Edit *edit = pointer;

	g_clear_pointer(&edit->content, g_bytes_unref);
	g_free(edit->path);
	g_free(edit);
}

void desk_free(Desk *desk)
{
	file_close(&desk->top);
	g_clear_pointer(&desk->files, g_ptr_array_unref);
	g_hash_table_unref(desk->unseen);
	g_hash_table_unref(desk->folders);
	g_ptr_array_unref(desk->edits);
	g_ptr_array_unref(desk->new_folders);
	g_free(desk->folder);
	g_free(desk->note);
	g_free(desk->moved);
	g_free(desk);
}

static gint64 clock_offset(void)
{
	return g_get_real_time() - g_get_monotonic_time();
}

static bool note_folders(Desk *desk, const char *path, GError **error)
{
	g_autofree char *folder = g_strdup(path);

	for (char *slash; (slash = strrchr(folder, '/'));) {
		struct stat status;

		*slash = '\0';
		if (g_hash_table_contains(desk->folders, folder))
			break;
		if (fstatat(desk->top, folder, &status, AT_SYMLINK_NOFOLLOW) < 0)
			return fail_errno(error, "look at %s/%s", desk->folder, folder);
		g_hash_table_insert(desk->folders, g_strdup(folder),
				    g_memdup2(&status.st_ino, sizeof(ino_t)));
	}
	return true;
}

static bool list_files(Desk *desk, GError **error)
{
	desk->top = open(desk->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (desk->top < 0)
		return fail_errno(error, "open %s", desk->folder);
	desk->files = tree_compare(NULL, desk->tree, pattern_filter, desk->patterns, error);
	for (guint i = 0; desk->files && i < desk->files->len; i++) {
		Change *file = desk->files->pdata[i];

		if (!entry_is_file(&file->new))
			continue;
		g_hash_table_insert(desk->unseen, file->path, file);
		if (!note_folders(desk, file->path, error))
			return false;
	}
	return desk->files != NULL;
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
		.folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.clock_offset = clock_offset(),
		.edits = g_ptr_array_new_with_free_func(edit_free),
		.new_folders = g_ptr_array_new_with_free_func(g_free),
		.allowance = { .label = "/desk", .files = EDIT_FILES, .bytes = EDIT_BYTES },
	};
	/* Emptying the note voids it, and dates the run's start by the file system's own clock. */
	if (!workspace_update(folder, tree, patterns, error) ||
	    !file_write(AT_FDCWD, desk->note, "", 0, 0600, error) || !list_files(desk, error))
		return NULL;
	return g_steal_pointer(&desk);
}

static bool may_have_changed(const Desk *desk, const Found *found)
{
	const struct timespec *changed = &found->status.st_ctim;

	return desk->moved || changed->tv_sec > desk->started.tv_sec ||
	       (changed->tv_sec == desk->started.tv_sec &&
		changed->tv_nsec >= desk->started.tv_nsec);
}

static bool is_unchanged(const Desk *desk, const Found *found, const Entry *old)
{
	if (!may_have_changed(desk, found))
		return true;

	g_autofree char *path = g_build_filename(desk->folder, found->path, NULL);
	git_oid id;

	return (found->status.st_mode & S_IXUSR) == (old->mode & S_IXUSR) &&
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

static bool visit_folder(Desk *desk, const Found *found, GError **error)
{
	const ino_t *inode = g_hash_table_lookup(desk->folders, found->path);

	if (!desk->moved && (!inode || *inode != found->status.st_ino))
		desk->moved = g_strconcat(found->path, "/", NULL);
	if (inode)
		return true;
	g_ptr_array_add(desk->new_folders, g_strdup(found->path));
	return allowance_count(&desk->allowance, 0, error);
}

static bool visit(const Found *found, void *data, GError **error)
{
	Desk *desk = data;

	if (desk->moved && !g_str_has_prefix(found->path, desk->moved))
		g_clear_pointer(&desk->moved, g_free);
	if (S_ISDIR(found->status.st_mode))
		return visit_folder(desk, found, error);

	const Change *file = g_hash_table_lookup(desk->unseen, found->path);

	g_hash_table_remove(desk->unseen, found->path);
	if (file && is_unchanged(desk, found, &file->new))
		return true;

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
		add_edit(desk, path, file);
		if (!allowance_count(&desk->allowance, 0, error))
			return false;
	}
	return true;
}

static bool undo(Desk *desk, GError **error)
{
	for (guint i = 0; i < desk->edits->len; i++) {
		const Edit *edit = desk->edits->pdata[i];

		if (edit->content && !file_remove(desk->top, edit->path, error))
			return false;
	}
	for (guint i = 0; i < desk->new_folders->len; i++)
		if (!file_remove(desk->top, desk->new_folders->pdata[i], error))
			return false;
	for (guint i = 0; i < desk->edits->len; i++) {
		const Edit *edit = desk->edits->pdata[i];

		if (edit->old.mode && !workspace_put(desk->top, git_tree_owner(desk->tree),
						     edit->path, &edit->old, error))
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
	struct stat note;

	/* If the clock was set back meanwhile, times prove nothing and every file is read. */
	if (clock_offset() > desk->clock_offset - CLOCK_SLACK_US && stat(desk->note, &note) == 0)
		desk->started = note.st_ctim;
	if (!walk(AT_FDCWD, desk->folder, "/desk", visit, desk, error) ||
	    !add_deletions(desk, error) || !undo(desk, error))
		return NULL;
	g_ptr_array_sort(desk->edits, compare_edits);
	return g_ptr_array_ref(desk->edits);
}
