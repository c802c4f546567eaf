#include "source/maildir.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>

/* In this order, a message that moves during the listing is met twice, not missed. */
GPtrArray *maildir_folders(const Source *source)
{
	GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(folders, g_build_filename(source->path, "new", NULL));
	g_ptr_array_add(folders, g_build_filename(source->path, "cur", NULL));
	return folders;
}

static bool list_folder(GPtrArray *mails, GHashTable *by_id, const Source *source, const char *path,
			GError **error)
{
	g_autoptr(DIR) folder = opendir(path);

	if (!folder)
		return fail_errno(error, "read %s", path);
	for (const struct dirent *entry; (errno = 0, entry = file_next(folder));) {
		if (entry->d_name[0] == '.' || entry->d_type == DT_DIR)
			continue;

		/* Flags follow a colon, and synchronisers add fields after a comma. */
		g_autofree char *unique = g_strndup(entry->d_name, strcspn(entry->d_name, ":,"));
		g_autofree char *id = text_hash(MAIL_ID_DIGITS, source->name, unique, NULL);
		Mail *mail = g_hash_table_lookup(by_id, id);

		if (!mail) {
			mail = mails_add(mails, g_steal_pointer(&id));
			g_hash_table_insert(by_id, mail->id, mail);
		}
		if (!mails_check_count(mails->len, error))
			return false;
		mail->is_gone = false;
		g_free(mail->path);
		mail->path = g_strconcat(path, "/", entry->d_name, NULL);
	}
	return errno == 0 || fail_errno(error, "read %s", path);
}

static bool list_both(GPtrArray *mails, GHashTable *by_id, const Source *source, GError **error)
{
	g_autoptr(GPtrArray) folders = maildir_folders(source);

	return list_folder(mails, by_id, source, folders->pdata[0], error) &&
	       list_folder(mails, by_id, source, folders->pdata[1], error);
}

bool maildir_list(Listing *listing, GError **error)
{
	g_autoptr(GHashTable) by_id = mails_by_id(listing->mails);

	return list_both(listing->mails, by_id, listing->source, error);
}

static void mark_all(const Listing *listing, bool is_gone)
{
	for (guint i = 0; i < listing->mails->len; i++)
		((Mail *)listing->mails->pdata[i])->is_gone = is_gone;
}

bool maildir_follow(const Listing *listing, const Mail *mail)
{
	struct stat status;

	if (mail->is_gone || lstat(mail->path, &status) == 0 || errno != ENOENT)
		return !mail->is_gone;

	g_autoptr(GPtrArray) newer = mails_new();
	g_autoptr(GHashTable) by_id = mails_by_id(listing->mails);

	mark_all(listing, true);
	/* A folder that cannot be listed is no deletion: reading the mail says what is wrong. */
	if (!list_both(newer, by_id, listing->source, NULL))
		mark_all(listing, false);
	return !mail->is_gone;
}

GBytes *maildir_read(const Listing *listing, const Mail *mail, GError **error)
{
	return maildir_follow(listing, mail)
		       ? file_read(AT_FDCWD, mail->path, MAIL_BYTES_LIMIT, error)
		       : g_bytes_new(NULL, 0);
}

void maildir_date(GPtrArray *mails)
{
	for (guint i = 0; i < mails->len; i++) {
		Mail *mail = mails->pdata[i];
		struct stat status = { 0 };

		if (mail->arrived)
			continue;
		mail->arrived = stat(mail->path, &status) == 0 ? status.st_mtime : clock_now();
		mail->size = status.st_size;
	}
}
