#include "source/maildir.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>

static void mail_free(void *pointer)
{
	Mail *mail = pointer;

	g_free(mail->id);
	g_free(mail->path);
	g_free(mail);
}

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
		g_autofree char *id = text_hash(16, source->name, unique, NULL);
		Mail *mail = g_hash_table_lookup(by_id, id);

		if (!mail) {
			mail = g_new0(Mail, 1);
			mail->id = g_steal_pointer(&id);
			g_hash_table_insert(by_id, mail->id, mail);
			g_ptr_array_add(mails, mail);
		}
		g_free(mail->path);
		mail->path = g_strconcat(path, "/", entry->d_name, NULL);
	}
	return errno == 0 || fail_errno(error, "read %s", path);
}

static bool is_gone(const Mail *mail)
{
	struct stat status;

	return lstat(mail->path, &status) < 0 && errno == ENOENT;
}

bool maildir_follow(const Mail *mail, GPtrArray *mails, const Source *source)
{
	if (!is_gone(mail))
		return true;

	g_autoptr(GPtrArray) newer = g_ptr_array_new_with_free_func(mail_free);
	g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) folders = maildir_folders(source);

	for (guint i = 0; i < mails->len; i++)
		g_hash_table_insert(by_id, ((Mail *)mails->pdata[i])->id, mails->pdata[i]);
	/* A folder that cannot be listed is no deletion: reading the mail will say what is wrong.
	 */
	for (guint i = 0; i < folders->len; i++)
		if (!list_folder(newer, by_id, source, folders->pdata[i], NULL))
			return true;
	return !is_gone(mail);
}

static int compare_mails(const void *first, const void *second)
{
	const Mail *a = *(Mail *const *)first, *b = *(Mail *const *)second;

	if (a->arrived != b->arrived)
		return a->arrived < b->arrived ? -1 : 1;
	return strverscmp(strrchr(a->path, '/'), strrchr(b->path, '/'));
}

void maildir_date(GPtrArray *mails)
{
	for (guint i = 0; i < mails->len; i++) {
		Mail *mail = mails->pdata[i];
		struct stat status;

		if (!mail->arrived)
			mail->arrived =
				stat(mail->path, &status) == 0 ? status.st_mtime : clock_now();
	}
	g_ptr_array_sort(mails, compare_mails);
}

static bool check_alive(const Source *source, GPtrArray *mails, GError **error)
{
	if (mails->len < source->min_items)
		return fail(error, ERROR_FAILED,
			    "it has %u messages, fewer than its min_items of %d", mails->len,
			    (int)source->min_items);
	if (!source->max_age)
		return true;
	maildir_date(mails);

	g_autofree char *age = clock_format_duration(source->max_age);

	return (mails->len &&
		((Mail *)mails->pdata[mails->len - 1])->arrived >= clock_now() - source->max_age) ||
	       fail(error, ERROR_FAILED, "no mail has arrived within its max_age of %s", age);
}

GPtrArray *maildir_list(const Source *source, GError **error)
{
	g_autoptr(GPtrArray) mails = g_ptr_array_new_with_free_func(mail_free);
	g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) folders = maildir_folders(source);

	if (list_folder(mails, by_id, source, folders->pdata[0], error) &&
	    list_folder(mails, by_id, source, folders->pdata[1], error) &&
	    check_alive(source, mails, error))
		return g_steal_pointer(&mails);
	g_prefix_error(error, "the source %s failed: ", source->name);
	return NULL;
}
