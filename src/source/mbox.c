#include "source/mbox.h"

#include "base/clock.h"
#include "source/mbox_scan.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define FILE_LIMIT ((size_t)2048 * MIB)

enum {
	TRIES = 5,
	/* A writer that has been still for this long has finished, or has died. */
	STILL = 2 * MINUTE,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Mail programs tell new mail by the time of the last read, which only an owner can spare. */
static FILE *open_mbox(struct stat *status, const char *path, GError **error)
{
	g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOATIME);

	if (fd < 0 && errno == EPERM)
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	FILE *file = fd < 0 || fstat(fd, status) < 0 ? NULL : fdopen(fd, "r");

	if (!file) {
		error_set_errno(error, "read %s", path);
		return NULL;
	}
	g_steal_fd(&fd);
	if (!S_ISREG(status->st_mode))
		error_set(error, ERROR_FAILED, "%s is not a file; for a Maildir, use kind: maildir",
			  path);
	else if ((size_t)status->st_size > FILE_LIMIT)
		error_set(error, ERROR_FAILED,
			  "%s is larger than the limit of 2 GiB; move old mail to another file",
			  path);
	else
		return file;
	fclose(file);
	return NULL;
}

static char *version_of(FILE *file)
{
	struct stat status = { 0 };

	fstat(fileno(file), &status);
	return g_strdup_printf("%ju %jd %jd.%ld", (uintmax_t)status.st_ino,
			       (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
			       status.st_ctim.tv_nsec);
}

static bool is_at_version(FILE *file, const char *version)
{
	g_autofree char *now = version_of(file);

	return g_strcmp0(now, version) == 0;
}

static bool is_being_written(FILE *file, const struct stat *status, const char *path)
{
	g_autofree char *dotlock = g_strconcat(path, ".lock", NULL);
	struct flock lock = { .l_type = F_RDLCK };
	char end[4] = "";

	if (ABS(clock_now() - status->st_mtime) >= STILL)
		return false;
	return access(dotlock, F_OK) == 0 ||
	       (fcntl(fileno(file), F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK) ||
	       pread(fileno(file), end, 3, status->st_size - 3) != 3 ||
	       !(g_str_has_suffix(end, "\n\n") || g_str_equal(end, "\n\r\n"));
}

static bool fail_restless(const char *path, GError **error)
{
	return fail(
		error, ERROR_FAILED,
		"%s changed each time that it was read; try again when the mail program is done",
		path);
}

bool mbox_list(Listing *listing, GError **error)
{
	const Source *source = listing->source;

	for (int i = 0; i < TRIES; i++) {
		struct stat status;
		g_autoptr(FILE) file = open_mbox(&status, source->path, error);

		if (!file)
			return false;
		g_free(listing->version);
		listing->version = version_of(file);
		g_ptr_array_set_size(listing->mails, 0);
		if (fstat(fileno(file), &status) < 0)
			return fail_errno(error, "read %s", source->path);
		if (!mbox_scan(listing->mails, file, source->name, status.st_mtime,
			       is_being_written(file, &status, source->path), error))
			return fail_prefix(error, "%s: ", source->path);
		if (is_at_version(file, listing->version)) {
			mails_drop_copies(listing->mails);
			return true;
		}
	}
	return fail_restless(source->path, error);
}

static bool catch_up(Listing *listing, GError **error)
{
	g_auto(Listing) now = { .source = listing->source, .mails = mails_new() };

	if (!mbox_list(&now, error))
		return false;

	g_autoptr(GHashTable) by_id = mails_by_id(now.mails);

	for (guint i = 0; i < listing->mails->len; i++) {
		Mail *mail = listing->mails->pdata[i];
		const Mail *moved = g_hash_table_lookup(by_id, mail->id);

		mail->is_gone = !moved;
		mail->offset = moved ? moved->offset : 0;
		mail->size = moved ? moved->size : 0;
	}
	g_free(listing->version);
	listing->version = g_steal_pointer(&now.version);
	return true;
}

/* mboxrd gave one more > to every From line, quoted or not; mboxo, only to a bare one. */
static size_t unquote(char *text, size_t size, bool is_mboxo)
{
	char *to = text;

	for (const char *line = text, *end = text + size; line < end;) {
		const char *stop = memchr(line, '\n', (size_t)(end - line));
		size_t marks = strspn(line, ">");

		stop = stop ? stop + 1 : end;
		if (marks && (marks == 1 || !is_mboxo) && strncmp(line + marks, "From ", 5) == 0)
			line++;
		memmove(to, line, (size_t)(stop - line));
		to += stop - line;
		line = stop;
	}
	return (size_t)(to - text);
}

GBytes *mbox_read(Listing *listing, const Mail *mail, GError **error)
{
	const Source *source = listing->source;

	for (int i = 0; i < TRIES; i++) {
		struct stat status;
		g_autoptr(FILE) file = open_mbox(&status, source->path, error);

		if (!file || (!is_at_version(file, listing->version) && !catch_up(listing, error)))
			return NULL;

		size_t size = (size_t)MIN(mail->size, MAIL_BYTES_LIMIT + 1);
		g_autofree char *text = g_malloc0(size + 1);
		ssize_t got = pread(fileno(file), text, size, mail->offset);

		if (got < 0) {
			error_set_errno(error, "read %s", source->path);
			return NULL;
		}
		if ((size_t)got == size && is_at_version(file, listing->version)) {
			size = unquote(text, size, json_says(source->settings, "format", "mboxo"));
			return g_bytes_new_take(g_steal_pointer(&text), size);
		}
	}
	fail_restless(source->path, error);
	return NULL;
}
