#include "alarm/casebook.h"

#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

enum {
	RESERVED = 32 * KIB,
	BOOK_LIMIT = 16 * MIB,
	LOCK_TRIES = 500,
	LOCK_PAUSE_US = 10 * 1000,
};

char *casebook_path(const Office *office, bool watching)
{
	if (!watching)
		return host_path(office->host, "alarms", NULL);

	g_autofree char *name = text_hash(16, git_repository_commondir(office->home), NULL);

	return g_build_filename(g_get_user_state_dir(), "reeve", "watch", name, NULL);
}

json_t *casebook_read(const char *path)
{
	g_autoptr(GBytes) bytes = file_read(AT_FDCWD, path, BOOK_LIMIT, NULL);
	g_autoptr(json_t) book = bytes ? json_parse_bytes(bytes, path, NULL) : NULL;

	return json_is_object(book) ? g_steal_pointer(&book) : json_object();
}

Fd casebook_lock(const char *path, GError **error)
{
	for (int tries = 0; tries < LOCK_TRIES; tries++) {
		Fd lock = file_lock(path, false, NULL);

		if (lock >= 0)
			return lock;
		if (!file_is_locked(path))
			break;
		g_usleep(LOCK_PAUSE_US);
	}
	return file_lock(path, false, error);
}

bool casebook_write(int lock, const json_t *book, GError **error)
{
	g_autofree char *text = json_line(book);
	off_t before = lseek(lock, 0, SEEK_END);
	size_t size = MAX(MAX((size_t)MAX(before, 0), RESERVED), strlen(text));
	g_autofree char *padded = g_strdup_printf("%-*s", (int)size, text);

	lseek(lock, 0, SEEK_SET);
	return file_write_fd(lock, padded, size, "the record of alarms", error);
}

bool casebook_reserve(const Office *office, GError **error)
{
	g_autofree char *path = casebook_path(office, false);
	g_auto(Fd) lock = casebook_lock(path, error);
	g_autoptr(json_t) book = casebook_read(path);

	return lock >= 0 && casebook_write(lock, book, error);
}
