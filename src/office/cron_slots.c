/* Finds a schedule's slots, without allocating. A "wall" time is what the zone's clocks show,
 * counted in seconds as if it were UTC. */
#include "base/clock.h"
#include "office/cron_fields.h"

enum {
	/* GDate's number for 1970-01-01. */
	EPOCH_DAY = 719163,
	/* Longer than any offset or jump, and shorter than half the time between two changes. */
	REACH = DAY + HOUR,
};

/* 2999-01-01: GLib works out no clock change from then on. */
static const gint64 calendar_end = 32472144000;

static bool allows_day(const Cron *cron, const GDate *date)
{
	bool day = cron_allows(cron, CRON_DAY, g_date_get_day(date));
	bool weekday = cron_allows(cron, CRON_WEEKDAY, g_date_get_weekday(date));

	return cron->is_either_day ? day || weekday : day && weekday;
}

/* The first allowed time of day at or after `minute` of the day, in seconds, or -1. */
static int time_of_day_from(const Cron *cron, int minute)
{
	for (int hour = minute / 60, first = minute % 60; hour < 24; hour++, first = 0) {
		guint64 later = cron->allowed[CRON_MINUTE] >> first;

		if (later && cron_allows(cron, CRON_HOUR, (unsigned)hour))
			return hour * HOUR + (first + __builtin_ctzll(later)) * MINUTE;
	}
	return -1;
}

/* The first wall time after `wall` that the fields allow. cron_parse saw to it that one exists. */
static gint64 next_wall(const Cron *cron, gint64 wall)
{
	/* Counted from year 1, so that it is positive west of Greenwich in 1970 too. */
	gint64 start = wall + (gint64)EPOCH_DAY * DAY;
	guint32 day = (guint32)(start / DAY);

	for (int minute = (int)(start % DAY / MINUTE) + 1;; minute = 0, day++) {
		GDate date;

		g_date_clear(&date, 1);
		g_date_set_julian(&date, day);

		GDateMonth month = g_date_get_month(&date);

		if (!cron_allows(cron, CRON_MONTH, month)) {
			day += g_date_get_days_in_month(month, g_date_get_year(&date)) -
			       g_date_get_day(&date);
			continue;
		}

		int time_of_day = allows_day(cron, &date) ? time_of_day_from(cron, minute) : -1;

		if (time_of_day >= 0)
			return ((gint64)day - EPOCH_DAY) * DAY + time_of_day;
	}
}

static gint64 offset_at(GTimeZone *zone, gint64 time)
{
	int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time);

	return g_time_zone_get_offset(zone, interval);
}

/* The offsets at the two ends of a stretch of time, and when the second begins. If they are the
 * same, `time` is the stretch's end. */
typedef struct {
	gint64 before, after, time;
} Change;

/* GLib does not list a zone's changes, so this bisects. */
static Change change_between(GTimeZone *zone, gint64 start, gint64 end)
{
	Change change = { offset_at(zone, start), offset_at(zone, end), end };

	while (change.before != change.after && change.time - start > 1) {
		gint64 middle = start + (change.time - start) / 2;

		if (offset_at(zone, middle) == change.before)
			start = middle;
		else
			change.time = middle;
	}
	return change;
}

/* A fixed time is due when the clocks first reach it or pass it. */
static gint64 next_fixed(const Cron *cron, GTimeZone *zone, gint64 time)
{
	Change past = change_between(zone, time - REACH, time);
	gint64 reached = MAX(time + past.after, past.time - 1 + past.before);
	gint64 wall = next_wall(cron, reached);
	Change near = change_between(zone, wall - REACH, wall + REACH);

	if (wall - near.before < near.time)
		return wall - near.before;
	return MAX(near.time, wall - near.after);
}

/* Any other schedule is due whenever the clocks show a time that it allows. */
static gint64 next_shown(const Cron *cron, GTimeZone *zone, gint64 time)
{
	for (gint64 start = time + 1; start < calendar_end;) {
		Change near = change_between(zone, start, start + REACH);
		gint64 slot = next_wall(cron, start - 1 + near.before) - near.before;

		if (slot < near.time)
			return slot;
		/* Changes on the way to a distant slot can move it, but not by more than REACH. */
		start = near.before == near.after ? MAX(near.time, slot - REACH) : near.time;
	}
	return calendar_end;
}

gint64 cron_next(const Cron *cron, GTimeZone *zone, gint64 time)
{
	gint64 after = CLAMP(time, 0, calendar_end);
	gint64 slot =
		cron->is_fixed_time ? next_fixed(cron, zone, after) : next_shown(cron, zone, after);

	return slot < calendar_end ? slot : 0;
}

/* Bisects with cron_next, so that the rules for clock changes exist in one direction only. */
gint64 cron_last(const Cron *cron, GTimeZone *zone, gint64 after, gint64 until)
{
	gint64 last = 0, latest = MIN(until, calendar_end);

	for (gint64 probe = after;; probe = last + (latest - last) / 2) {
		gint64 slot = cron_next(cron, zone, probe);

		if (slot && slot <= latest)
			last = slot;
		else
			latest = probe;
		if (!last || last >= latest)
			return last;
	}
}
