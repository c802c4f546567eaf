/* Reads a schedule. */
#include "office/cron.h"

#include "base/text.h"
#include "office/cron_fields.h"

#include <string.h>

enum {
	TEXT_LIMIT = 1000,
	SHOWN_LIMIT = 60,
	SHORT_NAME = 3,
	LEAP_YEAR = 2000,
};

typedef struct {
	const char *title;
	unsigned least, most;
	const char *const *names; /* from `least` up */
	const char *advice;
} Field;

static const char *const month_names[] = { "january",  "february", "march",  "april",	  "may",
					   "june",     "july",	   "august", "september", "october",
					   "november", "december", NULL };
static const char *const day_names[] = { "sunday",   "monday", "tuesday",  "wednesday",
					 "thursday", "friday", "saturday", NULL };

static const Field fields[CRON_FIELDS] = {
	[CRON_MINUTE] = { "minute", 0, 59, NULL, "0 to 59" },
	[CRON_HOUR] = { "hour", 0, 23, NULL, "0 to 23" },
	[CRON_DAY] = { "day of month", 1, 31, NULL, "1 to 31" },
	[CRON_MONTH] = { "month", 1, 12, month_names, "1 to 12, or jan to dec" },
	[CRON_WEEKDAY] = { "day of week", 0, 7, day_names, "0 to 7, or sun to sat" },
};

static const struct {
	const char *name, *meaning;
} shorthands[] = {
	{ "@hourly", "0 * * * *" },   { "@daily", "0 0 * * *" },   { "@midnight", "0 0 * * *" },
	{ "@weekly", "0 0 * * 0" },   { "@monthly", "0 0 1 * *" }, { "@yearly", "0 0 1 1 *" },
	{ "@annually", "0 0 1 1 *" },
};

static bool parse_number(unsigned *out, const char *text, unsigned least, unsigned most)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(text, 10, least, most, &number, NULL))
		return false;
	*out = (unsigned)number;
	return true;
}

static bool parse_value(unsigned *out, const Field *field, const char *text, GError **error)
{
	size_t length = strlen(text);

	if (length == 0)
		return fail(error, ERROR_INVALID, "a value is missing; write %s", field->advice);
	for (unsigned i = 0; field->names && field->names[i]; i++) {
		if (length >= SHORT_NAME && !g_ascii_strncasecmp(text, field->names[i], length)) {
			*out = field->least + i;
			return true;
		}
	}
	if (parse_number(out, text, field->least, field->most))
		return true;

	g_autofree char *shown = text_line(text, SHOWN_LIMIT);

	return fail(error, ERROR_INVALID, "\"%s\" is not allowed; write %s", shown, field->advice);
}

/* Ends `text` at its first `separator`, and returns what followed or NULL. */
static char *split_at(char *text, char separator)
{
	char *at = strchr(text, separator);

	if (at)
		*at++ = '\0';
	return at;
}

/* One member of a list: a star, a value or a range, with or without a step. */
static bool parse_term(guint64 *allowed, const Field *field, char *term, GError **error)
{
	const char *step_text = split_at(term, '/');
	unsigned first = field->least, last = field->most, step = 1;
	unsigned longest_step = last - first + 1;

	if (!g_str_equal(term, "*")) {
		const char *last_text = split_at(term, '-');

		if (!parse_value(&first, field, term, error) ||
		    (last_text && !parse_value(&last, field, last_text, error)))
			return false;
		if (!last_text && !step_text)
			last = first;
	}
	/* In "fri-sun", Sunday ends the week. */
	if (field == &fields[CRON_WEEKDAY] && first > 0 && last == 0)
		last = G_DATE_SUNDAY;
	if (first > last)
		return fail(error, ERROR_INVALID, "the range runs backwards; write %u-%u,%u-%u",
			    first, field->most, field->least, last);
	/* A step of 90 minutes would fire every hour, which is never what was meant. */
	if (step_text && !parse_number(&step, step_text, 1, longest_step))
		return fail(error, ERROR_INVALID,
			    "a step counts within its own field; write a step from 1 to %u",
			    longest_step);
	for (unsigned value = first; value <= last; value += step)
		*allowed |= (guint64)1 << value;
	return true;
}

static bool parse_field(guint64 *allowed, const Field *field, const char *text, GError **error)
{
	g_autofree char *terms = g_strdup(text);

	for (char *term, *rest = terms; (term = strsep(&rest, ","));) {
		if (!parse_term(allowed, field, term, error)) {
			g_autofree char *shown = text_line(text, SHOWN_LIMIT);

			return fail_prefix(error, "%s field \"%s\": ", field->title, shown);
		}
	}
	return true;
}

/* Every date falls on every weekday in some year, so only the months' lengths matter. */
static bool has_a_date(const Cron *cron)
{
	int first_day = __builtin_ctzll(cron->allowed[CRON_DAY]);

	for (GDateMonth month = G_DATE_JANUARY; month <= G_DATE_DECEMBER; month++)
		if (cron_allows(cron, CRON_MONTH, month) &&
		    first_day <= g_date_get_days_in_month(month, LEAP_YEAR))
			return true;
	return cron->is_either_day;
}

static bool parse_fields(Cron *cron, const char *text, GError **error)
{
	g_autofree char *copy = g_strdup(text);
	const char *words[CRON_FIELDS];
	char *rest = copy;
	unsigned count = 0;

	for (const char *word; (word = strtok_r(rest, " \t\r\n", &rest)); count++)
		if (count < CRON_FIELDS)
			words[count] = word;
	if (count != CRON_FIELDS)
		return fail(error, ERROR_INVALID,
			    "a schedule has 5 fields, not %u; write minute, hour, day of month, "
			    "month and day of week, as in \"0 7 * * 1-5\"%s",
			    count, count > CRON_FIELDS ? ", with no seconds, year or command" : "");
	for (CronField i = 0; i < CRON_FIELDS; i++)
		if (!parse_field(&cron->allowed[i], &fields[i], words[i], error))
			return false;
	if (cron_allows(cron, CRON_WEEKDAY, 0))
		cron->allowed[CRON_WEEKDAY] |= 1U << G_DATE_SUNDAY;

	/* Debian's cron looks at the first character alone, and crontabs rely on it. */
	cron->is_either_day = words[CRON_DAY][0] != '*' && words[CRON_WEEKDAY][0] != '*';
	cron->is_fixed_time = words[CRON_MINUTE][0] != '*' && words[CRON_HOUR][0] != '*';
	return has_a_date(cron) ||
	       fail(error, ERROR_INVALID,
		    "day of month field \"%s\": month \"%s\" has no such day, so this would never "
		    "run; choose an earlier day or another month",
		    words[CRON_DAY], words[CRON_MONTH]);
}

static bool parse_shorthand(Cron *cron, const char *text, GError **error)
{
	const char *known[G_N_ELEMENTS(shorthands) + 1] = { NULL };

	for (size_t i = 0; i < G_N_ELEMENTS(shorthands); i++) {
		if (!g_ascii_strcasecmp(text, shorthands[i].name))
			return parse_fields(cron, shorthands[i].meaning, error);
		known[i] = shorthands[i].name;
	}
	if (!g_ascii_strcasecmp(text, "@reboot"))
		return fail(error, ERROR_INVALID,
			    "@reboot names no time, so a missed run would raise no alarm; "
			    "write a time, such as @daily");

	g_autofree char *shown = text_line(text, SHOWN_LIMIT);
	g_autofree char *advice = text_suggest(shown, known);

	return fail(error, ERROR_INVALID, "unknown schedule \"%s\"%s", shown, advice);
}

Cron *cron_parse(const char *text, GError **error)
{
	if (strlen(text) > TEXT_LIMIT) {
		error_set(error, ERROR_INVALID,
			  "a schedule has at most %d characters; use ranges and steps", TEXT_LIMIT);
		return NULL;
	}

	g_autofree char *bare = g_strstrip(g_strdup(text));
	g_autoptr(Cron) cron = g_new0(Cron, 1);
	bool is_parsed = bare[0] == '@' ? parse_shorthand(cron, bare, error)
					: parse_fields(cron, bare, error);

	return is_parsed ? g_steal_pointer(&cron) : NULL;
}

void cron_free(Cron *cron)
{
	g_free(cron);
}
