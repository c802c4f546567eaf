#include "view/status.h"

#include "view/glance.h"
#include "view/words.h"

enum {
	ANY_WIDTH = 160,
	FEWEST_ROWS = 5,
	/* Of a screen's rows, an alarm may take this many. */
	ROWS_AN_ALARM = 6,
	/* The table's heading and last line, and the shell's prompt. */
	ROWS_SPARED = 4,
	UNSET_NAMED = 12,
	STEPS_ON_A_SCREEN = 2,
};

static const json_t *find_first_hire(const json_t *board)
{
	json_each (it, json_object_get(board, "components"))
		if (json_says(board, "set_up_first", json_get_text(it, "name")))
			return it;
	return NULL;
}

static bool has_begun(const json_t *board)
{
	return json_get_text(board, "last_tick") || json_get_int(board, "proposals");
}

/* Each line that the first hire does not need, to the names of those that do. */
static json_t *group_steps(const json_t *board, const json_t *first)
{
	json_t *steps = json_object();

	json_each (it, json_object_get(board, "components"))
		json_each (line, json_object_get(it, "setup")) {
			const char *names = json_get_text(steps, json_string_value(line));

			json_object_set_new(steps, json_string_value(line),
					    json_sprintf("%s%s%s", names ? names : "",
							 names ? ", " : "",
							 json_get_text(it, "name")));
		}
	json_each (line, json_object_get(first, "setup"))
		json_object_del(steps, json_string_value(line));
	return steps;
}

/* A screen has no room for more than a few of the lines. */
static void add_unset(Inked *out, const json_t *board, const json_t *first, Screen screen)
{
	g_autoptr(json_t) steps = group_steps(board, first);
	const char *line;
	json_t *names;
	int count = 0;

	if (!screen.rows || json_object_size(steps) <= STEPS_ON_A_SCREEN) {
		json_object_foreach (steps, line, names)
			inked_add(out, INK_DIM, "%s  %s: %s\n", count++ ? "" : "\nNot set up:\n",
				  json_string_value(names), line);
		return;
	}
	json_each (it, json_object_get(board, "components"))
		if (it != first && words_is_unset(it) && ++count <= UNSET_NAMED)
			inked_add(out, INK_DIM, "%s %s", count == 1 ? "\nNot set up:" : ",",
				  json_get_text(it, "name"));
	if (count > UNSET_NAMED)
		inked_add(out, INK_DIM, " and %d more", count - UNSET_NAMED);
	inked_add(out, INK_DIM, ".\nFor the lines that they need: reeve status | less\n");
}

/* A new office gets one step at a time. The notes, about the daemon and alarms, are the next. */
static void add_advice(Inked *out, const json_t *board, Screen screen)
{
	const json_t *first = find_first_hire(board);
	size_t before = out->text->len;

	if (first) {
		inked_add(out, INK_BOLD, "\nNext, set up ");
		inked_add(out, INK_BOLD | words_agent_ink(first), "%s",
			  json_get_text(first, "name"));
		inked_add(out, INK_PLAIN, " (reeve edit FILE checks a change, and commits it):\n");
	}
	json_each (line, json_object_get(first, "setup"))
		inked_add(out, INK_PLAIN, "  %s\n", json_string_value(line));
	add_unset(out, board, first, screen);
	if (!first || has_begun(board))
		json_each (note, json_object_get(board, "notes"))
			inked_add(out, INK_YELLOW, "%s%s\n", out->text->len == before ? "\n" : "",
				  json_string_value(note));
}

/* Gives the room to the most urgent first: so many of each urgency may be shown. */
static void share_room(int quotas[URGENCY_MOST + 1], const json_t *components, int room)
{
	json_each (it, components)
		quotas[words_urgency(it)]++;
	for (int level = URGENCY_MOST; level >= URGENCY_CALM; level--) {
		quotas[level] = MIN(quotas[level], room);
		room -= quotas[level];
	}
}

static void add_table(Inked *out, const json_t *board, int width, int room)
{
	const json_t *components = json_object_get(board, "components");
	Layout layout = glance_layout(board, width);
	int quotas[URGENCY_MOST + 1] = { 0 }, shown = 0, calm = 0, others = 0;

	if (!json_array_size(components) && !json_array_size(json_object_get(board, "alarms")))
		inked_add(out, INK_PLAIN, "\nNo components. To add one: reeve new NAME\n");
	share_room(quotas, components, room);
	json_each (it, components) {
		int level = words_urgency(it);

		if (level == URGENCY_UNSET)
			continue;
		if (!shown++) {
			inked_add(out, INK_PLAIN, "\n");
			glance_heading(out, layout);
		}
		if (quotas[level]-- > 0)
			glance_row(out, layout, it);
		else if (level == URGENCY_CALM)
			calm++;
		else
			others++;
	}
	if (others)
		inked_add(out, INK_YELLOW, "%d more in trouble, armed or stopped, ", others);
	if (others || calm)
		inked_add(out, INK_DIM, "and %d more that are well (reeve status | less)\n", calm);
}

static int count_rows(const Inked *text, int width)
{
	g_autoptr(GArray) lines = inked_wrap(text, width, true);

	return (int)lines->len;
}

Inked *status_text(const json_t *board, Screen screen)
{
	int width = screen.columns ? screen.columns : ANY_WIDTH;
	g_autoptr(Inked) advice = inked_new();
	Inked *out = inked_new();

	glance_needs(out, board, screen.rows ? MAX(screen.rows / ROWS_AN_ALARM, 1) : G_MAXINT);
	glance_armed(out, board);
	glance_spend(out, board);
	if (screen.rows)
		add_advice(advice, board, screen);

	int left = screen.rows - count_rows(out, width) - count_rows(advice, width) - ROWS_SPARED;

	add_table(out, board, width, screen.rows ? MAX(left, FEWEST_ROWS) : G_MAXINT);
	add_advice(out, board, screen);
	return out;
}
