/* Files and folders. `at` is a folder's descriptor, or AT_FDCWD. */
#pragma once
#include "base/error.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

enum {
	KIB = 1024,
	MIB = 1024 * KIB,
};

/* `g_auto(Fd) fd = -1;` closes at the end of the scope. */
typedef int Fd;
void file_close(Fd *fd);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fd, file_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

/* Reads to the end. More than `limit` bytes is ERROR_INVALID. `name` is for messages. */
GBytes *file_read_fd(int fd, const char *name, size_t limit, GError **error);
/* Reads a regular file. A link as the last component, a FIFO or a device is ERROR_INVALID. */
GBytes *file_read(int at, const char *path, size_t limit, GError **error);
/* The same, through text_decode. */
char *file_read_text(int at, const char *path, size_t limit, GError **error);

bool file_write_fd(int fd, const void *data, size_t size, const char *name, GError **error);
/* Puts a new file in the place of any old one, making missing folders. Not synced. */
bool file_write(int at, const char *path, const void *data, size_t size, mode_t mode,
		GError **error);
/* Replaces a private file at once and durably, making missing folders. */
bool file_save(const char *path, const char *text, GError **error);

/* Makes a private folder and its parents. */
bool file_make_folder(const char *path, GError **error);
/* Opens a folder of ours without following a link, whatever mode an agent gave it. */
DIR *file_open_folder(int at, const char *path, GError **error);
/* The next entry but "." and "..", or NULL. */
const struct dirent *file_next(DIR *folder);
/* Removes a file or a whole tree of any depth, following no link. Absence is success. */
bool file_remove(int at, const char *path, GError **error);

/* An exclusive lock that ends with the descriptor. Without `wait`, a held lock is ERROR_BUSY. */
Fd file_lock(const char *path, bool wait, GError **error);
/* Looks without taking it, so that looking never turns a worker away. */
bool file_is_locked(const char *path);

/* "64 MiB" */
char *file_format_size(guint64 size);
/* Sets the ERROR_INVALID that says `name` is past its limit. */
void file_refuse_size(const char *name, size_t limit, GError **error);
/* A text that differs once any of these paths has been made, changed or removed. */
char *file_stamp(const GPtrArray *paths);
