#include "base/clock.h"
#include "office/cron.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

/* cmocka has a `fail` of its own. */
#undef fail
#include <cmocka.h>

typedef struct {
	const char *schedule, *zone, *from;
	const char *slots; /* in UTC, with spaces between */
} Case;

static gint64 utc(const char *text)
{
	g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
	gint64 time = 0;

	assert_true(clock_parse_time(&time, text, zone, NULL));
	return time;
}

static Cron *parse(const char *text)
{
	g_autoptr(GError) error = NULL;
	Cron *cron = cron_parse(text, &error);

	if (!cron)
		fail_msg("%s: %s", text, error->message);
	return cron;
}

static void check_cases(const Case *cases)
{
	for (const Case *row = cases; row->schedule; row++) {
		g_autoptr(Cron) cron = parse(row->schedule);
		g_autoptr(GTimeZone) zone = clock_zone(row->zone, NULL);
		g_auto(GStrv) slots = g_strsplit(row->slots, " ", -1);
		gint64 time = utc(row->from);

		for (char **slot = slots; *slot; slot++) {
			time = cron_next(cron, zone, time);
			if (time != utc(*slot))
				fail_msg("%s in %s: %s, not %s", row->schedule, row->zone,
					 clock_format(time), *slot);
		}
	}
}

static void follows_the_fields(void **state G_GNUC_UNUSED)
{
	/* 2027-01-01 is a Friday. */
	static const Case cases[] = {
		{ "0 9 * * 1-5", "UTC", "2027-01-01",
		  "2027-01-01T09:00 2027-01-04T09:00 2027-01-05T09:00 2027-01-06T09:00 "
		  "2027-01-07T09:00 2027-01-08T09:00 2027-01-11T09:00" },
		{ "0 0 * * 0", "UTC", "2027-01-01", "2027-01-03 2027-01-10" },
		{ "0 0 * * 7", "UTC", "2027-01-01", "2027-01-03 2027-01-10" },
		{ "0 0 * * Sat-SUN", "UTC", "2027-01-01", "2027-01-02 2027-01-03 2027-01-09" },
		{ " 00\t00  * February tues\n", "UTC", "2027-01-01", "2027-02-02 2027-02-09" },
		{ "0 0 1-9/4,20 * *", "UTC", "2027-01-01",
		  "2027-01-05 2027-01-09 2027-01-20 2027-02-01" },
		{ "0 0 15/10 * *", "UTC", "2027-01-01", "2027-01-15 2027-01-25 2027-02-15" },
		{ "0 0 5-5/10 * *", "UTC", "2027-01-01", "2027-01-05 2027-02-05" },
		{ "* * * * *", "UTC", "2027-12-31T23:58:59", "2027-12-31T23:59 2028-01-01" },
		{ "0 0 31 * *", "UTC", "2027-01-31", "2027-03-31 2027-05-31" },
		{ "0 0 29 2 *", "UTC", "2096-02-29", "2104-02-29" },
		{ "0 8 * * 1-5", "Asia/Tokyo", "2027-01-01", "2027-01-03T23:00" },
		{ "0 17 * * *", "America/Los_Angeles", "1970-01-01", "1970-01-01T01:00" },
		{ "@hourly", "Asia/Kathmandu", "2027-01-01", "2027-01-01T00:15 2027-01-01T01:15" },
		{ "@daily", "UTC", "2027-01-01", "2027-01-02 2027-01-03" },
		{ "@midnight", "UTC", "2027-01-01", "2027-01-02 2027-01-03" },
		{ "@Weekly", "UTC", "2027-01-01", "2027-01-03 2027-01-10" },
		{ "@monthly", "UTC", "2027-01-01", "2027-02-01 2027-03-01" },
		{ "@yearly", "UTC", "2027-01-01", "2028-01-01 2029-01-01" },
		{ "@annually", "UTC", "2027-01-01", "2028-01-01 2029-01-01" },
		{ NULL },
	};

	check_cases(cases);
}

static void joins_the_day_fields_as_debian_does(void **state G_GNUC_UNUSED)
{
	static const Case cases[] = {
		{ "0 0 13 * fri", "UTC", "2027-01-01", "2027-01-08 2027-01-13 2027-01-15" },
		{ "0 0 */2 * fri", "UTC", "2027-01-01", "2027-01-15 2027-01-29 2027-02-05" },
		{ "0 0 1-31/2 * fri", "UTC", "2027-01-06", "2027-01-07 2027-01-08 2027-01-09" },
		{ "0 0 1-7 * */7", "UTC", "2027-01-01", "2027-01-03 2027-02-07" },
		{ "0 0 29 2 */7", "UTC", "2088-03-01", "2128-02-29" },
		{ "0 0 30 2 mon", "UTC", "2027-01-01", "2027-02-01" },
		{ NULL },
	};

	check_cases(cases);
}

static void runs_a_fixed_time_once(void **state G_GNUC_UNUSED)
{
	static const Case cases[] = {
		{ "30 2 * * *", "Europe/Paris", "2026-10-24T12:00",
		  "2026-10-25T00:30 2026-10-26T01:30" },
		{ "30 2 * * *", "Europe/Paris", "2026-10-25T01:10", "2026-10-26T01:30" },
		{ "30 2 * * *", "Europe/Paris", "2026-03-28T12:00",
		  "2026-03-29T01:00 2026-03-30T00:30" },
		{ "30 2 * * *", "Europe/Paris", "2026-03-29T00:59:59", "2026-03-29T01:00" },
		{ "0,30 2,3 * * *", "Europe/Paris", "2026-03-29",
		  "2026-03-29T01:00 2026-03-29T01:30" },
		{ "0 3 * * *", "Europe/Paris", "2026-10-25", "2026-10-25T02:00" },
		{ "15 2 * * *", "Australia/Lord_Howe", "2026-10-03",
		  "2026-10-03T15:30 2026-10-04T15:15" },
		{ "@daily", "America/Santiago", "2026-09-05T12:00",
		  "2026-09-06T04:00 2026-09-07T03:00" },
		{ "@daily", "America/Havana", "2026-10-31T12:00",
		  "2026-11-01T04:00 2026-11-02T05:00" },
		/* Samoa had no 30 December 2011. */
		{ "0 9 * * *", "Pacific/Apia", "2011-12-29T20:00",
		  "2011-12-30T10:00 2011-12-30T19:00" },
		/* Zone files list changes up to 2037 at most, and give a rule for the rest. */
		{ "30 2 * * *", "Europe/Paris", "2040-03-24T12:00",
		  "2040-03-25T01:00 2040-03-26T00:30" },
		{ "0 12 1 7,12 *", "Europe/Paris", "2998-01-01",
		  "2998-07-01T10:00 2998-12-01T11:00" },
		{ NULL },
	};

	check_cases(cases);
}

static void follows_real_time_with_a_star(void **state G_GNUC_UNUSED)
{
	static const Case cases[] = {
		{ "*/15 * * * *", "Europe/Paris", "2026-10-25T00:20",
		  "2026-10-25T00:30 2026-10-25T00:45 2026-10-25T01:00 2026-10-25T01:15 "
		  "2026-10-25T01:30 2026-10-25T01:45 2026-10-25T02:00" },
		{ "30 * * * *", "Europe/Paris", "2026-03-29", "2026-03-29T00:30 2026-03-29T01:30" },
		{ "*/30 2 * * *", "Europe/Paris", "2026-03-28T12:00", "2026-03-30T00:00" },
		{ "*/60 2 25 10 *", "Europe/Paris", "2026-01-01",
		  "2026-10-25T00:00 2026-10-25T01:00 2027-10-25T00:00" },
		{ NULL },
	};

	check_cases(cases);
}

static void ends_with_the_calendar(void **state G_GNUC_UNUSED)
{
	g_autoptr(GTimeZone) paris = clock_zone("Europe/Paris", NULL);
	g_autoptr(Cron) yearly = parse("0 12 1 1 *");
	g_autoptr(Cron) always_skipped = parse("* 2 25-31 3 */7");

	assert_int_equal(cron_next(yearly, paris, utc("2998-06-01")), 0);
	assert_int_equal(cron_next(yearly, paris, G_MAXINT64), 0);
	assert_int_equal(cron_last(yearly, paris, G_MININT64, G_MAXINT64), utc("2998-01-01T11:00"));
	assert_int_equal(cron_last(yearly, paris, G_MAXINT64, G_MININT64), 0);
	assert_int_equal(cron_next(always_skipped, paris, utc("2027-01-01")), 0);
}

static void catches_up_once(void **state G_GNUC_UNUSED)
{
	g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
	g_autoptr(Cron) hourly = parse("@hourly");
	gint64 nine = utc("2027-01-04T09:00");

	assert_int_equal(cron_last(hourly, zone, nine - 10, nine + 30), nine);
	assert_int_equal(cron_last(hourly, zone, nine - 3 * HOUR, nine + 30), nine);
	assert_int_equal(cron_last(hourly, zone, 0, nine), nine);
	assert_int_equal(cron_last(hourly, zone, nine, nine + HOUR - 1), 0);
	/* The clock was set back. */
	assert_int_equal(cron_last(hourly, zone, nine, nine - 2 * HOUR), 0);
}

static void refuses_with_the_cause_and_the_cure(void **state G_GNUC_UNUSED)
{
	g_autofree char *endless = g_strnfill(100000, '1');
	const char *const cases[][3] = {
		{ "", "5 fields, not 0", "0 7 * * 1-5" },
		{ "0 7 * *", "5 fields, not 4", "0 7 * * 1-5" },
		{ "0 0 7 * * *", "5 fields, not 6", "no seconds" },
		{ "@reboot", "@reboot names no time", "@daily" },
		{ "@dayly", "unknown schedule", "did you mean \"@daily\"" },
		{ "60 * * * *", "minute field \"60\"", "0 to 59" },
		{ "+5 * * * *", "minute field", "0 to 59" },
		{ "99999999999999999999 * * * *", "minute field", "0 to 59" },
		{ "1,,2 * * * *", "a value is missing", "0 to 59" },
		{ "*/0 * * * *", "minute field", "step from 1 to 60" },
		{ "*/90 * * * *", "minute field", "step from 1 to 60" },
		{ "*/ * * * *", "minute field", "step from 1 to 60" },
		{ "0 24 * * *", "hour field", "0 to 23" },
		{ "0 1-2-3 * * *", "hour field", "0 to 23" },
		{ "0 22-2 * * *", "runs backwards", "22-23,0-2" },
		{ "0 0 0 * *", "day of month field", "1 to 31" },
		{ "0 0 L * *", "day of month field", "1 to 31" },
		{ "0 0 * mon *", "month field \"mon\"", "jan to dec" },
		{ "0 0 * ju *", "month field", "jan to dec" },
		{ "0 0 * * 8", "day of week field", "sun to sat" },
		{ "0 0 * * mon#2", "day of week field", "sun to sat" },
		{ "0 0 * * \033[2J", "<U+001B>", "sun to sat" },
		{ "0 6 30 2 *", "never run", "earlier day" },
		{ "0 6 31 apr,jun */2", "never run", "earlier day" },
		{ endless, "at most 1000", "ranges" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(cron_parse(cases[i][0], &error));
		assert_true(error_is(error, ERROR_INVALID));
		if (!strstr(error->message, cases[i][1]) || !strstr(error->message, cases[i][2]))
			fail_msg("%s: %s", cases[i][0], error->message);
	}
}

#define PICK(random, list) ((list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))])

static void last_agrees_with_next(void **state G_GNUC_UNUSED)
{
	static const char *const minutes[] = { "0", "30", "15,45", "*/20", "5-59/7", "59" };
	static const char *const hours[] = { "*", "0", "1", "2", "0-3", "*/2", "23" };
	static const char *const days[] = { "* * *", "* * *", "* * sun", "1,25 * sat", "*/2 * *" };
	static const char *const changes[][2] = {
		{ "Europe/Paris", "2026-03-29T01:00" },
		{ "Europe/Paris", "2026-10-25T01:00" },
		{ "Australia/Lord_Howe", "2026-04-04T15:00" },
		{ "Australia/Lord_Howe", "2026-10-03T15:30" },
		{ "America/Santiago", "2026-04-05T03:00" },
		{ "America/Santiago", "2026-09-06T04:00" },
		{ "Pacific/Apia", "2011-12-30T10:00" },
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
		g_autoptr(GTimeZone) zone = clock_zone(changes[i][0], NULL);

		for (int round = 0; round < 500; round++) {
			const char *minute = PICK(random, minutes), *hour = PICK(random, hours);
			g_autofree char *text =
				g_strjoin(" ", minute, hour, PICK(random, days), NULL);
			g_autoptr(Cron) cron = parse(text);
			gint64 until =
				utc(changes[i][1]) + g_rand_int_range(random, -2 * HOUR, 3 * HOUR);
			gint64 after = until - g_rand_int_range(random, 0, round % 2 ? HOUR : WEEK);
			gint64 last = 0;

			for (gint64 slot = after; (slot = cron_next(cron, zone, slot)) <= until;) {
				assert_true(slot > MAX(after, last));
				assert_int_equal(cron_last(cron, zone, after, slot - 1), last);
				assert_int_equal(cron_last(cron, zone, slot - 1, slot), slot);
				last = slot;
			}
			assert_int_equal(cron_last(cron, zone, after, until), last);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(follows_the_fields),
		cmocka_unit_test(joins_the_day_fields_as_debian_does),
		cmocka_unit_test(runs_a_fixed_time_once),
		cmocka_unit_test(follows_real_time_with_a_star),
		cmocka_unit_test(ends_with_the_calendar),
		cmocka_unit_test(catches_up_once),
		cmocka_unit_test(refuses_with_the_cause_and_the_cure),
		cmocka_unit_test(last_agrees_with_next),
	};

	return cmocka_run_group_tests_name("cron", tests, NULL, NULL);
}
