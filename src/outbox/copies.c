#include "outbox/copies.h"

#include "base/clock.h"

enum {
	RETRY_AFTER = 5 * MINUTE,
	GIVE_UP_AFTER = 30 * DAY,
};

bool copies_add(Store *store, const char *id, const char *channel, GBytes *mail, GError **error)
{
	g_autofree char *text = g_strndup(g_bytes_get_data(mail, NULL), g_bytes_get_size(mail));

	return store_run(store, error, "REPLACE INTO copies VALUES (?, ?, ?, 0, NULL, ?)", TEXT(id),
			 TEXT(channel), NUMBER(clock_now()), TEXT(text));
}

json_t *copies_list(Store *store, bool patient, GError **error)
{
	return store_rows(store, error,
			  "SELECT id, channel, at, tried, cause FROM copies WHERE abs(? - tried) "
			  ">= ? ORDER BY at",
			  NUMBER(clock_now()), NUMBER(patient ? RETRY_AFTER : 0));
}

char *copies_read(Store *store, const char *id, GError **error)
{
	g_autoptr(json_t) rows = store_rows(
		store, error, "SELECT coalesce((SELECT mail FROM copies WHERE id = ?), '') AS mail",
		TEXT(id));

	return g_strdup(json_get_text(json_array_get(rows, 0), "mail"));
}

bool copies_settle(Store *store, const char *id, const char *cause, GError **error)
{
	return store_run(store, error, "UPDATE copies SET tried = ?, cause = ? WHERE id = ?",
			 NUMBER(clock_now()), TEXT(cause), TEXT(id)) &&
	       store_run(store, error,
			 "DELETE FROM copies WHERE id = ? AND (cause IS NULL OR at < ?)", TEXT(id),
			 NUMBER(clock_now() - GIVE_UP_AFTER));
}
