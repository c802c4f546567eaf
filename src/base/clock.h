/* Times are seconds since 1970, in UTC. Returned strings belong to the caller. */
#pragma once
#include "base/error.h"

enum {
	MINUTE = 60,
	HOUR = 60 * MINUTE,
	DAY = 24 * HOUR,
	WEEK = 7 * DAY,
};

gint64 clock_now(void);
/* Milliseconds on a clock that nobody sets, for deadlines. */
gint64 clock_steady_ms(void);

/* An IANA name such as Europe/Paris, or UTC. */
GTimeZone *clock_zone(const char *name, GError **error);
/* ISO 8601. Seconds are optional, a date alone is the start of that day, and `zone` applies
 * when there is no offset. */
bool clock_parse_time(gint64 *out, const char *text, GTimeZone *zone, GError **error);
/* "90s", "5m", "1h30m", "2d" or "1w", in seconds. */
bool clock_parse_duration(gint64 *out, const char *text, GError **error);

/* "2027-03-28T01:00:00Z" */
char *clock_format(gint64 time);
/* "2027-03-28 03:00 CEST" */
char *clock_format_local(gint64 time, GTimeZone *zone);
/* The two largest units: "1h30m". */
char *clock_format_duration(gint64 seconds);

/* The wait after `failures` in a row: `first`, doubled each time up to `most`. */
gint64 clock_backoff(gint64 failures, gint64 first, gint64 most);
