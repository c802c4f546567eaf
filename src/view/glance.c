#include "view/glance.h"

#include "base/clock.h"
#include "view/costs.h"
#include "view/words.h"

#include <string.h>

enum {
	ARMED_NAMED = 8,
	NOTABLE_PERCENT = 50,
	FEWEST_MARKS = 8,
	MOST_MARKS = 24,
};

typedef enum {
	COLUMN_HEALTH,
	COLUMN_TIER,
	COLUMN_ARMED,
	COLUMN_RECENT,
	COLUMN_BEAT,
	COLUMN_NEXT,
	COLUMN_TODAY,
	COLUMNS,
} Column;

/* Each width includes the gap after it. */
static const struct {
	const char *heading;
	int width;
} columns[] = {
	[COLUMN_HEALTH] = { "HEALTH", 10 }, [COLUMN_TIER] = { "TIER", 9 },
	[COLUMN_ARMED] = { "ARMED", 7 },    [COLUMN_RECENT] = { "RECENT", 2 },
	[COLUMN_BEAT] = { "BEAT", 10 },	    [COLUMN_NEXT] = { "NEXT", 8 },
	[COLUMN_TODAY] = { "TODAY", 8 },
};

void glance_alarm(Inked *out, const json_t *board, const json_t *alarm)
{
	gint64 since = words_time(alarm, "since");
	g_autoptr(GTimeZone) zone = clock_zone(json_get_text(board, "timezone"), NULL);
	g_autofree char *time = since && zone ? clock_format_local(since, zone) : NULL;

	inked_add(out, INK_RED | INK_BOLD, "ALARM");
	inked_add(out, INK_BOLD, " %s: %s", json_get_text(alarm, "component"),
		  json_get_text(alarm, "kind"));
	inked_add(out, INK_PLAIN, "%s%s: %s\n", time ? " since " : "", time ? time : "",
		  json_get_text(alarm, "message"));
}

void glance_outbox(Inked *out, const json_t *board)
{
	const char *state, *joint = "Outbox: ";
	json_t *counts = json_object_get(board, "outbox"), *count;

	json_object_foreach (counts, state, count) {
		inked_add(out, INK_PLAIN, "%s%d %s", joint, (int)json_integer_value(count), state);
		joint = ", ";
	}
	if (json_get_int(counts, "flagged") && !words_is(board, "sender"))
		inked_add(out, INK_YELLOW, ", and the sender is disarmed");
	if (json_object_size(counts))
		inked_add(out, INK_DIM, " (reeve outbox)\n");
}

static int count_held(const json_t *board)
{
	gint64 held = 0;

	json_each (it, json_object_get(board, "components"))
		held += json_get_int(it, "held");
	return (int)held;
}

void glance_needs(Inked *out, const json_t *board, size_t most)
{
	const json_t *alarms = json_object_get(board, "alarms");
	int proposals = (int)json_get_int(board, "proposals");
	g_autofree char *oldest = words_relative(words_time(board, "oldest_proposal"));
	int held = count_held(board);
	size_t before = out->text->len;

	json_each (alarm, alarms)
		if (alarm_index < most)
			glance_alarm(out, board, alarm);
	if (json_array_size(alarms) > most)
		inked_add(out, INK_RED | INK_BOLD, "%zu more alarm%s\n",
			  json_array_size(alarms) - most,
			  words_plural((gint64)(json_array_size(alarms) - most)));
	if (proposals) {
		inked_add(out, INK_YELLOW | INK_BOLD, "%d proposal%s for you", proposals,
			  proposals == 1 ? " waits" : "s wait");
		inked_add(out, INK_PLAIN, ", %sopened %s", proposals == 1 ? "" : "the first ",
			  oldest);
		inked_add(out, INK_DIM, " (reeve proposals)\n");
	}
	if (held) {
		inked_add(out, INK_YELLOW | INK_BOLD, "%d request%s from guests held for you", held,
			  words_plural(held));
		inked_add(out, INK_DIM, " (reeve tasks)\n");
	}
	if (out->text->len == before)
		inked_add(out, INK_GREEN, "No alarms, and nothing to approve.\n");
	glance_outbox(out, board);
}

void glance_armed(Inked *out, const json_t *board)
{
	int count = 0;

	if (!words_is(board, "master")) {
		inked_add(out, INK_YELLOW, "MASTER is disarmed, so nothing acts or sends.\n");
		return;
	}
	inked_add(out, INK_BOLD, "Armed: ");
	inked_add(out, INK_PLAIN, "MASTER%s", words_is(board, "sender") ? ", sender" : "");
	if (words_is(board, "sender") && words_is(board, "sender_paused"))
		inked_add(out, INK_YELLOW, " (paused)");
	json_each (it, json_object_get(board, "components")) {
		if (!words_is(it, "armed") || ++count > ARMED_NAMED)
			continue;

		g_autofree char *end = words_relative(words_time(it, "armed_until"));

		inked_add(out, INK_PLAIN, ", ");
		inked_add(out, words_agent_ink(it), "%s", json_get_text(it, "name"));
		if (*end)
			inked_add(out, INK_PLAIN, " (ends %s)", end);
	}
	if (count > ARMED_NAMED)
		inked_add(out, INK_PLAIN, " and %d more", count - ARMED_NAMED);
	if (words_is(board, "sender"))
		inked_add(out, INK_PLAIN, ".\n");
	else
		inked_add(out, INK_PLAIN, "%s\n",
			  count ? ". The sender is disarmed."
				: " alone, so nothing acts or sends.");
}

static void add_share(Inked *out, const json_t *amount)
{
	if (costs_percent(amount) >= NOTABLE_PERCENT)
		inked_add(out, INK_YELLOW, ", %d%% of the budget", costs_percent(amount));
}

void glance_spend(Inked *out, const json_t *owner)
{
	g_autofree char *day = costs_format(costs_find(owner, "day"));
	g_autofree char *month = costs_format(costs_find(owner, "month"));

	if (!costs_apply(owner))
		return;
	inked_add(out, INK_BOLD, "Spent: ");
	inked_add(out, INK_PLAIN, "%s today", day);
	add_share(out, costs_find(owner, "day"));
	inked_add(out, INK_PLAIN, "; %s this month", month);
	add_share(out, costs_find(owner, "month"));
	inked_add(out, INK_PLAIN, ".\n");
}

Layout glance_layout(const json_t *board, int width)
{
	Layout layout = { .width = width, .names = (int)strlen("COMPONENT") };
	int others = 2;

	for (Column i = 0; i < COLUMNS; i++)
		others += columns[i].width;
	json_each (it, json_object_get(board, "components"))
		layout.names = MAX(layout.names, (int)strlen(json_get_text(it, "name")));
	layout.names = MIN(layout.names, MAX(width - others - FEWEST_MARKS, width / 4));
	layout.marks = CLAMP(width - others - layout.names, FEWEST_MARKS, MOST_MARKS);
	return layout;
}

static void add_marks(Inked *out, const json_t *outcomes, int room)
{
	int count = (int)json_array_size(outcomes);

	for (int i = MAX(count - room, 0); i < count; i++) {
		const char *outcome = json_string_value(json_array_get(outcomes, i));

		inked_add(out, words_mood_ink(words_mood(outcome)), "%s", words_mark(outcome));
	}
	inked_cell(out, INK_PLAIN, MAX(room - count, 0) + columns[COLUMN_RECENT].width, NULL);
}

/* What a healthy agent is doing says more than "ok". */
static bool shows_presence(const json_t *it)
{
	return json_get_text(it, "presence") && !json_says(it, "presence", "idle") &&
	       (json_says(it, "health", "ok") || json_says(it, "health", "new"));
}

static char *cell_text(Ink *ink, Column column, const json_t *it)
{
	switch (column) {
	case COLUMN_HEALTH:
		if (shows_presence(it)) {
			*ink = words_mood_ink(words_work_mood(json_get_text(it, "presence")));
			return g_strdup(json_says(it, "presence", "waiting")
						? "queued"
						: json_get_text(it, "presence"));
		}
		*ink = words_mood_ink(words_mood(json_get_text(it, "health")));
		return g_strdup(json_get_text(it, "health"));
	case COLUMN_TIER:
		return g_strdup(json_get_text(it, "tier"));
	case COLUMN_ARMED:
		*ink = words_is(it, "armed") ? INK_YELLOW | INK_BOLD : INK_DIM;
		return g_strdup(words_is(it, "armed")	     ? "yes"
				: words_is(it, "has_switch") ? "no"
							     : "");
	case COLUMN_TODAY:
		return costs_brief(costs_find(it, "day"));
	default:
		return words_relative(words_time(it, column == COLUMN_BEAT ? "beat" : "next"));
	}
}

/* Without a component, the headings. */
static void add_cells(Inked *out, Layout layout, const json_t *it)
{
	int room = layout.width - layout.names - 2;

	for (Column i = 0; i < COLUMNS; i++) {
		int width = columns[i].width + (i == COLUMN_RECENT ? layout.marks : 0);
		Ink ink = it ? INK_PLAIN : INK_DIM;

		room -= width;
		if (room < 0)
			break;
		if (it && i == COLUMN_RECENT) {
			add_marks(out, json_object_get(it, "recent"), layout.marks);
			continue;
		}

		g_autofree char *text = it ? cell_text(&ink, i, it) : g_strdup(columns[i].heading);

		inked_cell(out, ink, width, text);
	}
	inked_end_line(out);
}

void glance_heading(Inked *out, Layout layout)
{
	inked_cell(out, INK_DIM, layout.names + 2, "COMPONENT");
	add_cells(out, layout, NULL);
}

void glance_row(Inked *out, Layout layout, const json_t *component)
{
	inked_cell(out, words_agent_ink(component), layout.names, json_get_text(component, "name"));
	inked_cell(out, INK_PLAIN, 2, NULL);
	add_cells(out, layout, component);
}
