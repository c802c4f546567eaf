#include "source/imap.h"

#include "source/fetcher.h"

static gint64 number_at(const json_t *row, size_t index)
{
	return json_integer_value(json_array_get(row, index));
}

bool imap_list(Listing *listing, const Scope *scope, GError **error)
{
	g_autoptr(json_t) wishes = json_pack("{s:I, s:I}", "since", (json_int_t)scope->since,
					     "newest", (json_int_t)scope->newest);
	g_autoptr(json_t) answer = fetcher_call(listing->source, wishes, scope->cache, error);

	json_each (row, json_object_get(answer, "mails")) {
		Mail *mail = mails_add(listing->mails,
				       g_strdup(json_string_value(json_array_get(row, 1))));

		mail->uid = number_at(row, 0);
		mail->arrived = number_at(row, 2);
		mail->size = number_at(row, 3);
	}
	mails_drop_copies(listing->mails);
	listing->unlisted = (guint)json_get_int(answer, "unlisted");
	listing->version = g_strdup(json_get_text(answer, "validity"));
	return answer != NULL;
}

bool imap_copy(const Listing *listing, const GPtrArray *wanted, const char *spool, GError **error)
{
	json_t *uids = json_object();
	g_autoptr(json_t) wishes =
		json_pack("{s:s, s:o}", "validity", listing->version, "download", uids);

	for (guint i = 0; i < wanted->len; i++) {
		const Mail *mail = wanted->pdata[i];

		/* Its id is a stopgap, and it would be answered again under its real one. */
		if (mail->size < 0)
			return fail(error, ERROR_FAILED,
				    "the server lists the mail with UID %" G_GINT64_FORMAT
				    ", but would not give its header",
				    mail->uid);
		json_set_int(uids, mail->id, mail->uid);
	}

	g_autoptr(json_t) answer = fetcher_call(listing->source, wishes, spool, error);

	for (guint i = 0; i < wanted->len; i++) {
		Mail *mail = wanted->pdata[i];

		mail->is_gone = json_object_get(json_object_get(answer, "gone"), mail->id);
	}
	return answer != NULL;
}
