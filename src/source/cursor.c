#include "source/cursor.h"

#include "base/clock.h"

enum {
	BACKLOG = WEEK,
	FIRST_RETRY = 5 * MINUTE,
	LAST_RETRY = DAY,
};

void waiting_clear(Waiting *waiting)
{
	g_clear_pointer(&waiting->waiting, g_ptr_array_unref);
	g_clear_pointer(&waiting->all, g_ptr_array_unref);
}

bool cursor_advance(Store *store, const char *component, const char *item, GError **error)
{
	return store_run(store, error, "REPLACE INTO seen VALUES (?, ?, 1, 0, ?, NULL)",
			 TEXT(component), TEXT(item), NUMBER(clock_now()));
}

bool cursor_fail(Store *store, const char *component, const char *item, const char *cause,
		 GError **error)
{
	return store_run(store, error,
			 "INSERT INTO seen VALUES (?1, ?2, 0, 1, ?3, ?4) ON CONFLICT DO UPDATE"
			 " SET tries = tries + 1, at = ?3, cause = ?4",
			 TEXT(component), TEXT(item), NUMBER(clock_now()), TEXT(cause));
}

/* The first look fixes it, so that connecting a mailbox does not answer years of mail. */
static bool find_start(gint64 *start, Store *store, const char *component, const Source *source,
		       GError **error)
{
	g_autofree char *key = g_strjoin(" ", "start", component, source->name, source->path, NULL);
	g_autofree char *text = NULL;

	if (!store_get(&text, store, key, error))
		return false;
	*start = text ? g_ascii_strtoll(text, NULL, 10) : clock_now() - BACKLOG;
	return text || store_run(store, error, "INSERT OR IGNORE INTO notes VALUES (?, ?)",
				 TEXT(key), NUMBER(*start));
}

static bool is_due(const json_t *row)
{
	gint64 waited = clock_now() - json_get_int(row, "at");

	return waited < 0 ||
	       waited >= clock_backoff(json_get_int(row, "tries"), FIRST_RETRY, LAST_RETRY);
}

/* A failure is forgotten with its mail, which is how the owner gets rid of one. */
static bool forget_gone(Store *store, const char *component, GHashTable *unmet, GError **error)
{
	GHashTableIter rows;
	void *item, *row;

	g_hash_table_iter_init(&rows, unmet);
	while (g_hash_table_iter_next(&rows, &item, &row))
		if (!json_get_int(row, "done") &&
		    !store_run(store, error, "DELETE FROM seen WHERE component = ? AND item = ?",
			       TEXT(component), TEXT(item)))
			return false;
	return true;
}

bool cursor_waiting(Waiting *out, Store *store, const char *component, const Source *source,
		    bool patient, GError **error)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) untried = g_ptr_array_new(), failed = g_ptr_array_new();
	gint64 start;

	out->waiting = g_ptr_array_new();
	out->all = maildir_list(source, error);
	if (!out->all || !find_start(&start, store, component, source, error))
		return false;

	g_autoptr(json_t) rows = store_rows(
		store, error, "SELECT item, done, tries, at FROM seen WHERE component = ?",
		TEXT(component));

	for (size_t i = 0; i < json_array_size(rows); i++)
		g_hash_table_insert(known, (char *)json_get_text(json_array_get(rows, i), "item"),
				    json_array_get(rows, i));
	for (guint i = 0; rows && i < out->all->len; i++) {
		Mail *mail = out->all->pdata[i];
		const json_t *row = g_hash_table_lookup(known, mail->id);

		if (!row)
			g_ptr_array_add(untried, mail);
		else if (!json_get_int(row, "done") && (!patient || is_due(row)))
			g_ptr_array_add(failed, mail);
		g_hash_table_remove(known, mail->id);
	}
	maildir_date(untried);
	maildir_date(failed);
	for (guint i = 0; i < untried->len; i++) {
		if (((Mail *)untried->pdata[i])->arrived < start)
			out->too_old++;
		else
			g_ptr_array_add(out->waiting, untried->pdata[i]);
	}
	g_ptr_array_extend(out->waiting, failed, NULL, NULL);
	return rows && forget_gone(store, component, known, error);
}
