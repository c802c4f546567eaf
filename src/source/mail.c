#include "source/mail.h"

#include <string.h>

static void mail_free(void *pointer)
{
	Mail *mail = pointer;

	g_free(mail->id);
	g_free(mail->path);
	json_decref(mail->row);
	g_free(mail);
}

GPtrArray *mails_new(void)
{
	return g_ptr_array_new_with_free_func(mail_free);
}

Mail *mails_add(GPtrArray *mails, char *id)
{
	Mail *mail = g_new0(Mail, 1);

	mail->id = id;
	g_ptr_array_add(mails, mail);
	return mail;
}

GHashTable *mails_by_id(const GPtrArray *mails)
{
	GHashTable *by_id = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < mails->len; i++)
		g_hash_table_insert(by_id, ((Mail *)mails->pdata[i])->id, mails->pdata[i]);
	return by_id;
}

static int compare_mails(const void *first, const void *second)
{
	const Mail *a = *(Mail *const *)first, *b = *(Mail *const *)second;

	if (a->arrived != b->arrived)
		return a->arrived < b->arrived ? -1 : 1;
	return a->path ? strverscmp(strrchr(a->path, '/'), strrchr(b->path, '/')) : 0;
}

void mails_sort(GPtrArray *mails)
{
	g_ptr_array_sort(mails, compare_mails);
}

void mails_drop_copies(GPtrArray *mails)
{
	g_autoptr(GHashTable) met = g_hash_table_new(g_str_hash, g_str_equal);
	guint kept = 0;

	for (guint i = 0; i < mails->len; i++) {
		Mail *mail = mails->pdata[i];

		if (g_hash_table_contains(met, mail->id))
			continue;
		g_hash_table_add(met, mail->id);
		mails->pdata[i] = mails->pdata[kept];
		mails->pdata[kept++] = mail;
	}
	g_ptr_array_set_size(mails, (gint)kept);
}

bool mails_check_count(size_t count, GError **error)
{
	return count <= MAIL_COUNT_LIMIT ||
	       fail(error, ERROR_FAILED,
		    "it has more than the limit of %d messages; move old mail to another folder",
		    MAIL_COUNT_LIMIT);
}
