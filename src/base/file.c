#include "base/file.h"

#include "base/text.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
	REMOVE_DEPTH = 64,
};

void file_close(Fd *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

char *file_format_size(guint64 size)
{
	if (size >= MIB && size % MIB == 0)
		return g_strdup_printf("%" G_GUINT64_FORMAT " MiB", size / MIB);
	return g_format_size_full(size, G_FORMAT_SIZE_IEC_UNITS);
}

void file_refuse_size(const char *name, size_t limit, GError **error)
{
	g_autofree char *size = file_format_size(limit);

	error_set(error, ERROR_INVALID, "%s is larger than the limit of %s", name, size);
}

GBytes *file_read_fd(int fd, const char *name, size_t limit, GError **error)
{
	g_autoptr(GString) data = g_string_new(NULL);
	char chunk[64 * KIB];
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0) {
		if (data->len + (size_t)got > limit) {
			file_refuse_size(name, limit, error);
			return NULL;
		}
		g_string_append_len(data, chunk, got);
	}
	if (got < 0) {
		error_set_errno(error, "read %s", name);
		return NULL;
	}
	return g_string_free_to_bytes(g_steal_pointer(&data));
}

GBytes *file_read(int at, const char *path, size_t limit, GError **error)
{
	g_auto(Fd) fd = openat(at, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fd < 0 && errno != ELOOP && errno != ENXIO)
		error_set_errno(error, "read %s", path);
	else if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		error_set(error, ERROR_INVALID, "%s is not a regular file", path);
	else if ((size_t)status.st_size > limit)
		file_refuse_size(path, limit, error);
	else
		return file_read_fd(fd, path, limit, error);
	return NULL;
}

char *file_read_text(int at, const char *path, size_t limit, GError **error)
{
	g_autoptr(GBytes) bytes = file_read(at, path, limit, error);
	char *text = bytes ? text_decode(bytes, error) : NULL;

	if (bytes && !text)
		g_prefix_error(error, "%s: ", path);
	return text;
}

bool file_write_fd(int fd, const void *data, size_t size, const char *name, GError **error)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (put < 0)
			return fail_errno(error, "write %s", name);
		done += (size_t)put;
	}
	return true;
}

/* A failure shows when the file itself cannot be made. */
static void make_parents(int at, const char *path)
{
	g_autofree char *parent = g_strdup(path);

	for (char *slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdirat(at, parent, 0700);
		*slash = '/';
	}
}

bool file_write(int at, const char *path, const void *data, size_t size, mode_t mode,
		GError **error)
{
	const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
	g_auto(Fd) fd = openat(at, path, flags, mode);

	if (fd < 0) {
		if (errno == ENOENT)
			make_parents(at, path);
		else if (errno == EEXIST && !file_remove(at, path, error))
			return false;
		fd = openat(at, path, flags, mode);
	}
	if (fd < 0)
		return fail_errno(error, "write %s", path);
	return file_write_fd(fd, data, size, path, error);
}

bool file_save(const char *path, const char *text, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return file_make_folder(folder, error) &&
	       g_file_set_contents_full(
		       path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
		       0600, error);
}

bool file_make_folder(const char *path, GError **error)
{
	return g_mkdir_with_parents(path, 0700) == 0 || fail_errno(error, "make %s", path);
}

DIR *file_open_folder(int at, const char *path, GError **error)
{
	struct stat status;

	if (fstatat(at, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode) &&
	    (status.st_mode & 0700) != 0700 && fchmodat(at, path, 0700, 0) < 0) {
		error_set_errno(error, "open %s", path);
		return NULL;
	}

	int fd = openat(at, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder) {
		error_set_errno(error, "open %s", path);
		file_close(&fd);
	}
	return folder;
}

const struct dirent *file_next(DIR *folder)
{
	const struct dirent *entry;

	do
		entry = readdir(folder);
	while (entry && (g_str_equal(entry->d_name, ".") || g_str_equal(entry->d_name, "..")));
	return entry;
}

/* Folders past REMOVE_DEPTH move up into `top`, so no nesting exhausts our descriptors. */
static bool remove_below(int top, int at, const char *path, unsigned depth, GError **error)
{
	if (unlinkat(at, path, 0) == 0 || errno == ENOENT)
		return true;
	if (errno != EISDIR)
		return fail_errno(error, "remove %s", path);

	g_autoptr(DIR) folder = file_open_folder(at, path, error);

	if (!folder)
		return false;
	if (depth == REMOVE_DEPTH) {
		g_autofree char *name = text_random(16);

		return renameat(at, path, top, name) == 0 || fail_errno(error, "remove %s", path);
	}
	while (unlinkat(at, path, AT_REMOVEDIR) < 0) {
		if (errno != ENOTEMPTY)
			return fail_errno(error, "remove %s", path);
		rewinddir(folder);
		for (const struct dirent *entry; (entry = file_next(folder));)
			if (!remove_below(depth ? top : dirfd(folder), dirfd(folder), entry->d_name,
					  depth + 1, error))
				return false;
	}
	return true;
}

bool file_remove(int at, const char *path, GError **error)
{
	return remove_below(-1, at, path, 0, error);
}

Fd file_lock(const char *path, bool wait, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);

	if (!file_make_folder(folder, error))
		return -1;

	Fd fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct flock whole = { .l_type = F_WRLCK };

	if (fd >= 0 &&
	    TEMP_FAILURE_RETRY(fcntl(fd, wait ? F_OFD_SETLKW : F_OFD_SETLK, &whole)) == 0)
		return fd;
	if (errno == EWOULDBLOCK)
		error_set(error, ERROR_BUSY, "%s is locked", path);
	else
		error_set_errno(error, "lock %s", path);
	file_close(&fd);
	return -1;
}

char *file_stamp(const GPtrArray *paths)
{
	GString *stamp = g_string_new(NULL);

	for (guint i = 0; i < paths->len; i++) {
		struct stat status = { 0 };

		stat(paths->pdata[i], &status);
		g_string_append_printf(stamp, "%ju.%jd.%ld ", (uintmax_t)status.st_ino,
				       (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
	}
	return g_string_free(stamp, false);
}

bool file_is_locked(const char *path)
{
	g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
	struct flock whole = { .l_type = F_WRLCK };

	return fd >= 0 && fcntl(fd, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}
