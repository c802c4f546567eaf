#include "sandbox/workspace.h"

#include "base/file.h"
#include "office/pattern.h"

#include <string.h>
#include <unistd.h>

char *workspace_note_path(const char *folder)
{
	return g_strconcat(folder, ".note", NULL);
}

/* The files are not synced, so after a power cut they may be empty: hence the boot's id. */
static char *describe(const git_tree *tree, const char *const *patterns)
{
	g_autofree char *boot =
		file_read_text(AT_FDCWD, "/proc/sys/kernel/random/boot_id", KIB, NULL);
	g_autofree char *list = g_strjoinv("\n", (char **)patterns);
	git_oid none = { 0 };

	return g_strjoin("\n", HEX(tree ? git_tree_id(tree) : &none), boot ? boot : "", list, "end",
			 NULL);
}

bool workspace_write_note(const char *folder, const git_tree *tree, const char *const *patterns,
			  GError **error)
{
	g_autofree char *path = workspace_note_path(folder);
	g_autofree char *note = describe(tree, patterns);

	return file_write(AT_FDCWD, path, note, strlen(note), 0600, error);
}

bool workspace_put(int folder, git_repository *repo, const char *path, const Entry *entry,
		   GError **error)
{
	g_autoptr(git_blob) blob = NULL;

	if (!entry_is_file(entry)) {
		g_autofree char *parent = g_strdup(path);

		if (!file_remove(folder, path, error))
			return false;
		for (char *slash; (slash = strrchr(parent, '/'));) {
			*slash = '\0';
			if (unlinkat(folder, parent, AT_REMOVEDIR) < 0)
				break;
		}
		return true;
	}
	if (git_blob_lookup(&blob, repo, &entry->id) < 0)
		return repo_fail(error, "read %s", path);
	return file_write(folder, path, git_blob_rawcontent(blob), git_blob_rawsize(blob),
			  entry->mode & 0755, error);
}

/* Git refuses to check out such a tree, but can be made to store one. */
static bool stays_inside(const char *path)
{
	g_autofree char *fenced = g_strconcat("/", path, "/", NULL);

	return !strstr(fenced, "/../") && !strstr(fenced, "//");
}

static bool apply(const char *folder, git_repository *repo, const GPtrArray *changes,
		  GError **error)
{
	g_auto(Fd) top = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (top < 0)
		return fail_errno(error, "open %s", folder);
	/* Removals first: a file may be making way for a folder. */
	for (int adding = 0; adding < 2; adding++) {
		for (guint i = 0; i < changes->len; i++) {
			const Change *change = changes->pdata[i];

			if (!stays_inside(change->path))
				return fail(error, ERROR_INVALID,
					    "the office has an unsafe path, %s", change->path);
			if (entry_is_file(&change->new) == adding &&
			    !workspace_put(top, repo, change->path, &change->new, error))
				return false;
		}
	}
	return true;
}

bool workspace_update(const char *folder, const git_tree *tree, const char *const *patterns,
		      GError **error)
{
	g_autofree char *path = workspace_note_path(folder);
	g_autofree char *found = file_read_text(AT_FDCWD, path, MIB, NULL);
	g_autofree char *wanted = describe(tree, patterns);
	bool usable = found && strlen(found) > GIT_OID_HEXSZ &&
		      g_str_equal(found + GIT_OID_HEXSZ, wanted + GIT_OID_HEXSZ) &&
		      access(folder, F_OK) == 0;
	g_autoptr(git_tree) old = NULL;

	if (usable && g_str_equal(found, wanted))
		return true;
	if (usable && tree) {
		found[GIT_OID_HEXSZ] = '\0';

		git_oid id = repo_parse_id(found);

		old = tree_open(git_tree_owner(tree), &id, NULL);
	}
	if (!file_remove(AT_FDCWD, path, error) ||
	    (!old && (!file_remove(AT_FDCWD, folder, error) || !file_make_folder(folder, error))))
		return false;

	g_autoptr(GPtrArray) changes = tree_compare(old, tree, pattern_filter, patterns, error);

	return changes && apply(folder, tree ? git_tree_owner(tree) : NULL, changes, error) &&
	       workspace_write_note(folder, tree, patterns, error);
}
