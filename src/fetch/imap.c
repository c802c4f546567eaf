/* The two errands of an imap source. source/imap.c asks for them.
 *
 *   {since} or {newest}             gives {validity, unlisted, mails}
 *   {validity, download: {id: uid}} writes each to the cache folder, and gives {gone: {id: true}}
 */
#include "base/clock.h"
#include "fetch/imap_index.h"
#include "source/mail.h"

#include <time.h>

/* The last mail is always among them, so that max_age can be judged. */
static char *make_query(const Folder *folder, const json_t *wishes)
{
	gint64 newest = json_get_int(wishes, "newest");
	/* A server compares dates in a time zone of its own. */
	time_t since = json_get_int(wishes, "since") - DAY;
	char date[32];
	struct tm parts;

	if (newest)
		return g_strdup_printf("UNDELETED %" G_GINT64_FORMAT ":*",
				       MAX(folder->count - newest + 1, 1));
	strftime(date, sizeof(date), "%d-%b-%Y", gmtime_r(&since, &parts));
	return g_strdup_printf("UNDELETED OR SINCE %s %" G_GINT64_FORMAT, date, folder->count);
}

static GArray *search(const Folder *folder, const char *query, GError **error)
{
	return folder->count ? folder_search(folder, query, error)
			     : g_array_new(false, false, sizeof(gint64));
}

static json_t *list(const Folder *folder, const Errand *errand, GError **error)
{
	g_autofree char *query = make_query(folder, errand->wishes);
	g_autoptr(GArray) uids = search(folder, query, error);
	g_autoptr(GArray) deleted = uids && mails_check_count(uids->len, error)
					    ? search(folder, "DELETED", error)
					    : NULL;

	if (!deleted)
		return NULL;
	/* The query asks for the last mail, so only its deletion explains an empty answer. */
	if (folder->count && !uids->len && !deleted->len) {
		error_set(error, ERROR_FAILED,
			  "the server counts mail in the folder, but its search finds none");
		return NULL;
	}

	json_t *mails = index_describe(folder, uids, errand, error);

	return mails ? json_pack("{s:s, s:I, s:o}", "validity", folder->validity, "unlisted",
				 (json_int_t)MAX(folder->count - uids->len - deleted->len, 0),
				 "mails", mails)
		     : NULL;
}

static bool download_one(json_t *gone, const Folder *folder, const char *id, gint64 uid,
			 const char *spool, GError **error)
{
	g_autofree char *path = g_build_filename(spool, id, NULL);
	g_autoptr(GBytes) raw = NULL;

	if (!folder_read(&raw, folder, uid, "", error))
		return false;
	if (!raw)
		return json_object_set_new(gone, id, json_true()) == 0;
	return file_write(AT_FDCWD, path, g_bytes_get_data(raw, NULL), g_bytes_get_size(raw), 0600,
			  error);
}

static json_t *download(const Folder *folder, const Errand *errand, GError **error)
{
	g_autoptr(json_t) gone = json_object();
	const char *id;
	json_t *uid;

	if (!json_says(errand->wishes, "validity", folder->validity)) {
		error_set(error, ERROR_FAILED,
			  "the server has just numbered its mail anew; the next look will follow "
			  "that");
		return NULL;
	}
	json_object_foreach (json_object_get(errand->wishes, "download"), id, uid)
		if (!download_one(gone, folder, id, json_integer_value(uid), errand->cache, error))
			return NULL;
	return json_pack("{s:O}", "gone", gone);
}

json_t *imap_fetch(const Errand *errand, GError **error)
{
	g_auto(Folder) folder = { 0 };

	if (!folder_open(&folder, errand->settings, error))
		return NULL;
	return json_object_get(errand->wishes, "download") ? download(&folder, errand, error)
							   : list(&folder, errand, error);
}
