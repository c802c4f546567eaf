#include "agent/shelf.h"

#include "base/text.h"
#include "office/pattern.h"
#include "office/protected.h"

#include <errno.h>
#include <string.h>

enum {
	LISTED_FILES = 500,
	READ_LIMIT = 16 * MIB,
	PAGE_SIZE = 32 * KIB,
};

/* The prompt holds what the model needs of these. The history tells of other people's mail. */
static bool is_bookkeeping(const char *path)
{
	return g_str_equal(path, "/in/run.json") || g_str_equal(path, "/in/history.json");
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool walk(GPtrArray *found, int root, const char *folder, size_t limit, GError **error)
{
	Fd fd = openat(root, folder + 1, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	g_autoptr(DIR) entries = fd < 0 ? NULL : fdopendir(fd);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	if (!entries) {
		file_close(&fd);
		return errno == ENOENT || fail_errno(error, "list %s", folder);
	}
	for (const struct dirent *entry; (entry = file_next(entries));)
		g_ptr_array_add(paths, g_build_filename(folder, entry->d_name, NULL));
	g_ptr_array_sort(paths, compare_paths);
	for (guint i = 0; i < paths->len && found->len < limit; i++) {
		const char *path = paths->pdata[i];
		struct stat status;

		if (fstatat(root, path + 1, &status, AT_SYMLINK_NOFOLLOW) < 0)
			return fail_errno(error, "list %s", path);
		if (S_ISREG(status.st_mode) && !is_bookkeeping(path))
			g_ptr_array_add(found, g_strdup(path));
		else if (S_ISDIR(status.st_mode) && !walk(found, root, path, limit, error))
			return false;
	}
	return true;
}

GPtrArray *shelf_walk(const Brief *brief, const char *folder, size_t limit, GError **error)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);

	return walk(found, brief->root, folder, limit, error) ? g_steal_pointer(&found) : NULL;
}

static bool walk_all(GPtrArray *found, const Brief *brief, size_t limit, GError **error)
{
	return walk(found, brief->root, "/in", limit, error) &&
	       walk(found, brief->root, "/desk", limit, error);
}

/* A folder that cannot be listed counts, so that list_files gets to say why. */
bool shelf_has_files(const Brief *brief)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);

	return !walk_all(found, brief, 2, NULL) || found->len > (brief->mail || brief->row ? 1 : 0);
}

static bool is_within(const char *path, const char *folder)
{
	return g_str_has_prefix(path, folder) && strchr("/", path[strlen(folder)]);
}

static bool crosses_link(int root, const char *path)
{
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');

		g_autofree char *start = g_strndup(path + 1, end - path - 1);
		struct stat status;

		if (fstatat(root, start, &status, AT_SYMLINK_NOFOLLOW) < 0)
			return false;
		if (S_ISLNK(status.st_mode))
			return true;
	}
	return false;
}

static char *resolve(const Brief *brief, const char *path, GError **error)
{
	g_autofree char *full = g_canonicalize_filename(path, "/desk");

	if ((!is_within(full, "/desk") && !is_within(full, "/in")) || is_bookkeeping(full))
		error_set(error, ERROR_INVALID,
			  "%s is not among your files, which are under /desk and /in", full);
	else if (crosses_link(brief->root, full))
		error_set(error, ERROR_INVALID, "%s is behind a link, and links are not followed",
			  full);
	else
		return g_steal_pointer(&full);
	return NULL;
}

char *shelf_list(const Brief *brief, const char *folder, GError **error)
{
	g_autofree char *full = folder ? resolve(brief, folder, error) : NULL;
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);

	if (folder ? !full || !walk(found, brief->root, full, LISTED_FILES + 1, error)
		   : !walk_all(found, brief, LISTED_FILES + 1, error))
		return NULL;

	GString *list = g_string_new(found->len ? NULL : "No files.\n");

	for (guint i = 0; i < MIN(found->len, LISTED_FILES); i++)
		g_string_append_printf(list, "%s\n", (char *)found->pdata[i]);
	if (found->len > LISTED_FILES)
		g_string_append(list, "(truncated: list a folder further down)\n");
	return g_string_free(list, false);
}

char *shelf_read(size_t *next, const Brief *brief, const char *path, gint64 offset, GError **error)
{
	g_autofree char *full = resolve(brief, path, error);
	g_autofree char *text =
		full ? file_read_text(brief->root, full + 1, READ_LIMIT, error) : NULL;

	if (!text)
		return NULL;
	if (offset < 0 || (size_t)offset > strlen(text)) {
		error_set(error, ERROR_INVALID, "offset must be from 0 to %zu", strlen(text));
		return NULL;
	}

	const char *start = offset ? g_utf8_find_prev_char(text, text + offset + 1) : text;
	char *page = text_cut(start, PAGE_SIZE);
	const char *end = start + strlen(page);

	*next = *end ? (size_t)(end - text) : 0;
	return page;
}

static bool may_write(const Brief *brief, const char *path)
{
	for (size_t i = 0; i < json_array_size(brief->writes); i++) {
		const char *pattern = json_string_value(json_array_get(brief->writes, i));

		if (pattern_matches((const char *[]){ pattern, NULL }, path))
			return true;
	}
	return false;
}

char *shelf_write(const Brief *brief, const char *path, const char *text, GError **error)
{
	g_autofree char *full = resolve(brief, path, error);
	struct stat old = { .st_mode = S_IFREG | 0644 };

	if (!full)
		return NULL;

	const char *inside = g_str_has_prefix(full, "/desk/") ? full + strlen("/desk/") : NULL;

	if (!inside || !may_write(brief, inside)) {
		g_autofree char *patterns = brief_join(brief->writes);

		error_set(error, ERROR_INVALID,
			  "you may not write %s; under /desk you may write: %s", full, patterns);
		return NULL;
	}
	if (path_is_protected(inside)) {
		error_set(error, ERROR_INVALID, "%s is protected: only people may change it", full);
		return NULL;
	}
	if (fstatat(brief->root, full + 1, &old, 0) == 0 && !S_ISREG(old.st_mode)) {
		error_set(error, ERROR_INVALID, "%s is not a regular file", full);
		return NULL;
	}
	if (!file_write(brief->root, full + 1, text, strlen(text), old.st_mode & 0777, error))
		return NULL;
	return g_strdup(inside);
}
