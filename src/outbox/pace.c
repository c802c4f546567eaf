#include "outbox/pace.h"

#include "base/clock.h"

bool pace_note(Store *store, const Component *component, const Channel *channel, GError **error)
{
	gint64 now = clock_now(), period = channel && channel->rate ? channel->rate_period : 0;

	if (!component && !period)
		return true;
	return store_run(store, error, "DELETE FROM effects WHERE ends < ?", NUMBER(now)) &&
	       store_run(store, error, "INSERT INTO effects VALUES (?, ?, ?, ?)",
			 TEXT(component ? component->name : NULL),
			 TEXT(channel ? channel->name : NULL), NUMBER(now),
			 NUMBER(now + period + DAY));
}

bool pace_room(gint64 *room, gint64 *next, Store *store, const Channel *channel, GError **error)
{
	gint64 now = clock_now();
	g_autoptr(json_t) rows =
		store_rows(store, error,
			   "SELECT count(*) AS count, coalesce(min(at), ?3) AS first FROM effects"
			   " WHERE channel = ?1 AND abs(?3 - at) < ?2",
			   TEXT(channel->name), NUMBER(channel->rate_period), NUMBER(now));

	*room = channel->rate - json_get_int(json_array_get(rows, 0), "count");
	*next = json_get_int(json_array_get(rows, 0), "first") + channel->rate_period;
	return rows != NULL;
}

bool pace_freed(gint64 *out, Store *store, const Channel *channel, GError **error)
{
	g_autoptr(json_t) rows =
		store_rows(store, error,
			   "SELECT coalesce(max(at) + ?2, 0) AS freed FROM effects WHERE channel = "
			   "?1 AND at + ?2 <= ?3",
			   TEXT(channel->name), NUMBER(channel->rate_period), NUMBER(clock_now()));

	*out = json_get_int(json_array_get(rows, 0), "freed");
	return rows != NULL;
}

bool pace_check_cap(Store *store, const Component *component, GError **error)
{
	g_autoptr(json_t) rows = store_rows(
		store, error,
		"SELECT count(*) AS count FROM effects WHERE component = ? AND abs(? - at) < ?",
		TEXT(component->name), NUMBER(clock_now()), NUMBER(HOUR));

	return rows && (json_get_int(json_array_get(rows, 0), "count") < component->max_effects ||
			fail(error, ERROR_BUSY,
			     "it has had %d unattended effects within an hour, and was stopped; if "
			     "that is no runaway, raise max_effects",
			     (int)component->max_effects));
}
