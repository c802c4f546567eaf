#include "repo/tree.h"

#include "base/file.h"

#include <string.h>

/* A few hundred bytes of trees that share their subtrees can spell billions of paths. */
enum {
	DEPTH_LIMIT = 2048,
	PATH_COUNT_LIMIT = 1000 * 1000,
	PATH_BYTES_LIMIT = 128 * MIB,
};

typedef struct {
	GPtrArray *changes;
	GString *path;
	TreeFilter filter;
	const void *data;
	size_t depth, paths, path_bytes;
} Comparison;

bool entry_equal(const Entry *a, const Entry *b)
{
	return a->mode == b->mode && (!a->mode || git_oid_equal(&a->id, &b->id));
}

bool entry_is_file(const Entry *entry)
{
	return entry->mode == GIT_FILEMODE_BLOB || entry->mode == GIT_FILEMODE_BLOB_EXECUTABLE;
}

static Entry entry_of(const git_tree_entry *found)
{
	if (!found)
		return (Entry){ 0 };
	return (Entry){ .id = *git_tree_entry_id(found), .mode = git_tree_entry_filemode(found) };
}

static void change_free(void *change)
{
	g_free(((Change *)change)->path);
	g_free(change);
}

GPtrArray *changes_new(void)
{
	return g_ptr_array_new_with_free_func(change_free);
}

void changes_add(GPtrArray *changes, const char *path, const Entry *old, const Entry *new)
{
	Change *change = g_new0(Change, 1);

	change->path = g_strdup(path);
	if (old)
		change->old = *old;
	if (new)
		change->new = *new;
	g_ptr_array_add(changes, change);
}

git_tree *tree_open(git_repository *repo, const git_oid *id, GError **error)
{
	g_autoptr(git_object) object = NULL;
	git_object *tree = NULL;

	if (git_object_lookup(&object, repo, id, GIT_OBJECT_ANY) < 0 ||
	    git_object_peel(&tree, object, GIT_OBJECT_TREE) < 0)
		repo_set_error(error, "read the files of %s", SHORT_HEX(id));
	return (git_tree *)tree;
}

/* Most paths that the rules ask for are absent, and git_tree_entry_bypath words an error for each.
 */
bool tree_find(Entry *out, const git_tree *tree, const char *path, GError **error)
{
	g_autofree char *names = g_strdup(path);
	g_autoptr(git_tree) folder = NULL;
	char *name = names;

	*out = (Entry){ 0 };
	for (char *slash; tree && (slash = strchr(name, '/')); name = slash + 1) {
		*slash = '\0';

		Entry entry = entry_of(git_tree_entry_byname(tree, name));
		git_repository *repo = git_tree_owner(tree);

		if (entry.mode != GIT_FILEMODE_TREE)
			return true;
		if (!slash[1]) {
			*out = entry;
			return true;
		}
		g_clear_pointer(&folder, git_tree_free);
		if (git_tree_lookup(&folder, repo, &entry.id) < 0)
			return repo_fail(error, "look for %s", path);
		tree = folder;
	}
	*out = entry_of(tree ? git_tree_entry_byname(tree, name) : NULL);
	return true;
}

bool tree_folder(git_tree **out, const git_tree *tree, const char *path, GError **error)
{
	Entry entry;

	if (!tree_find(&entry, tree, path, error))
		return false;
	if (entry.mode != GIT_FILEMODE_TREE)
		return true;
	*out = tree_open(git_tree_owner(tree), &entry.id, error);
	return *out != NULL;
}

size_t repo_object_size(git_repository *repo, const git_oid *id)
{
	g_autoptr(git_odb) objects = NULL;
	git_object_t type;
	size_t size;

	return git_repository_odb(&objects, repo) == 0 &&
			       git_odb_read_header(&size, &type, objects, id) == 0
		       ? size
		       : 0;
}

GBytes *entry_read(git_repository *repo, const Entry *entry, const char *path, size_t limit,
		   GError **error)
{
	g_autoptr(git_blob) blob = NULL;

	if (!entry->mode)
		error_set(error, ERROR_NOT_FOUND, "%s does not exist", path);
	else if (!entry_is_file(entry))
		error_set(error, ERROR_INVALID, "%s is not a regular file", path);
	else if (repo_object_size(repo, &entry->id) > limit)
		file_refuse_size(path, limit, error);
	else if (git_blob_lookup(&blob, repo, &entry->id) < 0)
		repo_set_error(error, "read %s", path);
	else
		return g_bytes_new(git_blob_rawcontent(blob), git_blob_rawsize(blob));
	return NULL;
}

GBytes *tree_read(const git_tree *tree, const char *path, size_t limit, GError **error)
{
	Entry entry;

	if (!tree_find(&entry, tree, path, error))
		return NULL;
	return entry_read(git_tree_owner(tree), &entry, path, limit, error);
}

bool entry_write(Entry *out, git_repository *repo, const void *data, size_t size, GError **error)
{
	g_autoptr(git_odb) objects = NULL;

	out->mode = GIT_FILEMODE_BLOB;
	if (git_repository_odb(&objects, repo) < 0 ||
	    git_odb_write(&out->id, objects, size ? data : "", size, GIT_OBJECT_BLOB) < 0)
		return repo_fail(error, "store a file");
	return true;
}

static bool compare_folders(Comparison *walk, const git_tree *old, const git_tree *new,
			    GError **error);

static bool compare_entries(Comparison *walk, git_repository *repo, const Entry *old,
			    const Entry *new, GError **error)
{
	bool is_folder = old->mode == GIT_FILEMODE_TREE || new->mode == GIT_FILEMODE_TREE;
	g_autoptr(git_tree) before = NULL, after = NULL;

	if (walk->filter && !walk->filter(walk->path->str, is_folder, walk->data))
		return true;
	if (!is_folder) {
		changes_add(walk->changes, walk->path->str, old, new);
		return true;
	}
	if ((old->mode && git_tree_lookup(&before, repo, &old->id) < 0) ||
	    (new->mode &&git_tree_lookup(&after, repo, &new->id) < 0))
		return repo_fail(error, "read the folder %s", walk->path->str);
	if (++walk->depth > DEPTH_LIMIT)
		return fail(error, ERROR_INVALID,
			    "a commit nests folders deeper than the limit of %d", DEPTH_LIMIT);
	g_string_append_c(walk->path, '/');

	bool is_compared = compare_folders(walk, before, after, error);

	walk->depth--;
	return is_compared;
}

/* Git's order tells a folder from a file of the same name, so a pair is always of one kind. */
static bool compare_folders(Comparison *walk, const git_tree *old, const git_tree *new,
			    GError **error)
{
	size_t prefix = walk->path->len, i = 0, j = 0;

	for (;;) {
		const git_tree_entry *a = old ? git_tree_entry_byindex(old, i) : NULL;
		const git_tree_entry *b = new ? git_tree_entry_byindex(new, j) : NULL;

		if (!a && !b)
			return true;
		if (++walk->paths > PATH_COUNT_LIMIT || walk->path_bytes > PATH_BYTES_LIMIT)
			return fail(
				error, ERROR_INVALID,
				"a commit has more than the limit of %d paths, or %d MiB of them",
				PATH_COUNT_LIMIT, PATH_BYTES_LIMIT / MIB);

		int order = !a ? 1 : !b ? -1 : git_tree_entry_cmp(a, b);
		Entry before = entry_of(order <= 0 ? a : NULL);
		Entry after = entry_of(order >= 0 ? b : NULL);

		i += order <= 0;
		j += order >= 0;
		if (entry_equal(&before, &after))
			continue;
		g_string_truncate(walk->path, prefix);
		g_string_append(walk->path, git_tree_entry_name(order <= 0 ? a : b));
		walk->path_bytes += walk->path->len;
		if (!compare_entries(walk, git_tree_owner(a ? old : new), &before, &after, error))
			return false;
	}
}

GPtrArray *tree_compare(const git_tree *old, const git_tree *new, TreeFilter filter,
			const void *data, GError **error)
{
	g_autoptr(GPtrArray) changes = changes_new();
	g_autoptr(GString) path = g_string_new(NULL);
	Comparison walk = { .changes = changes, .path = path, .filter = filter, .data = data };

	return compare_folders(&walk, old, new, error) ? g_steal_pointer(&changes) : NULL;
}

GPtrArray *tree_changes_of(const git_commit *commit, TreeFilter filter, const void *data,
			   GError **error)
{
	git_repository *repo = git_commit_owner(commit);
	g_autoptr(git_tree) after = tree_open(repo, git_commit_tree_id(commit), error);
	g_autoptr(git_tree) before = NULL;

	if (!after)
		return NULL;
	if (git_commit_parentcount(commit) > 0) {
		before = tree_open(repo, git_commit_parent_id(commit, 0), error);
		if (!before)
			return NULL;
	}
	return tree_compare(before, after, filter, data, error);
}

/* Removals go first, by themselves, so that a file can take the place of a folder. */
bool tree_apply(git_oid *out, git_repository *repo, git_tree *base, const GPtrArray *changes,
		GError **error)
{
	g_autofree git_tree_update *updates = g_new(git_tree_update, changes->len + 1);
	g_autoptr(git_tree) pruned = NULL;
	size_t removed = 0, first_added = changes->len;

	for (guint i = 0; i < changes->len; i++) {
		const Change *change = changes->pdata[i];

		updates[change->new.mode ? --first_added : removed++] = (git_tree_update){
			.action =
				change->new.mode ? GIT_TREE_UPDATE_UPSERT : GIT_TREE_UPDATE_REMOVE,
			.id = change->new.id,
			.filemode = change->new.mode,
			.path = change->path,
		};
	}
	if ((removed && (git_tree_create_updated(out, repo, base, removed, updates) < 0 ||
			 git_tree_lookup(&pruned, repo, out) < 0)) ||
	    git_tree_create_updated(out, repo, pruned ? pruned : base, changes->len - removed,
				    updates + removed) < 0)
		return repo_fail(error, "store the changed files");
	return true;
}
