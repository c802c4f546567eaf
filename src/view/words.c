#include "view/words.h"

#include "base/clock.h"
#include "office/component.h"

/* What is not listed is bad, so that a new kind of trouble never looks calm. */
static const struct {
	const char *state, *mark;
	Mood mood;
} states[] = {
	{ "ok", "●", MOOD_GOOD },	  { "nothing", "○", MOOD_GOOD },
	{ "simulated", "~", MOOD_GOOD },  { "running", "▸", MOOD_BUSY },
	{ "paused", "-", MOOD_STOPPED },  { "disarmed", "-", MOOD_STOPPED },
	{ "new", " ", MOOD_IDLE },	  { "unset", " ", MOOD_IDLE },
	{ "elsewhere", " ", MOOD_IDLE },  { "idle", " ", MOOD_IDLE },
	{ "working", "▸", MOOD_BUSY },	  { "replying", "▸", MOOD_BUSY },
	{ "done", "●", MOOD_GOOD },	  { "proposed", "?", MOOD_STOPPED },
	{ "supervised", " ", MOOD_IDLE }, { "merged", " ", MOOD_IDLE },
	{ NULL, "×", MOOD_BAD },
};

static size_t find_state(const char *state)
{
	size_t i = 0;

	while (states[i].state && g_strcmp0(states[i].state, state) != 0)
		i++;
	return i;
}

Mood words_mood(const char *state)
{
	return states[find_state(state)].mood;
}

const char *words_mark(const char *outcome)
{
	return states[find_state(outcome)].mark;
}

Mood words_work_mood(const char *state)
{
	if (g_strcmp0(state, "waiting") == 0)
		return MOOD_BUSY;
	return g_strcmp0(state, "held") == 0 ? MOOD_STOPPED : words_mood(state);
}

Ink words_mood_ink(Mood mood)
{
	static const Ink inks[] = { [MOOD_IDLE] = INK_DIM,
				    [MOOD_GOOD] = INK_GREEN,
				    [MOOD_BUSY] = INK_CYAN,
				    [MOOD_STOPPED] = INK_YELLOW,
				    [MOOD_BAD] = INK_RED | INK_BOLD };

	return inks[mood];
}

const char *words_colour_for(const char *name)
{
	static const char *const calm[] = { "cyan", "magenta", "blue", "green", "yellow" };

	return calm[g_str_hash(name) % G_N_ELEMENTS(calm)];
}

Ink words_agent_ink(const json_t *agent)
{
	const char *colour = json_get_text(agent, "colour");

	for (Ink i = 0; colour && colour_names[i]; i++)
		if (g_str_equal(colour, colour_names[i]))
			return INK_RED + i;
	return INK_PLAIN;
}

gint64 words_time(const json_t *object, const char *key)
{
	const char *text = json_get_text(object, key);
	g_autoptr(GTimeZone) utc = text ? g_time_zone_new_utc() : NULL;
	gint64 time;

	return text && clock_parse_time(&time, text, utc, NULL) ? time : 0;
}

char *words_relative(gint64 time)
{
	gint64 distance = ABS(time - clock_now());
	gint64 unit = distance >= 2 * DAY ? DAY : distance >= 2 * HOUR ? HOUR : MINUTE;
	const char *letter = unit == DAY ? "d" : unit == HOUR ? "h" : "m";

	if (!time || distance < MINUTE)
		return g_strdup(!time ? "" : time > clock_now() ? "in <1m" : "just now");
	return time > clock_now() ? g_strdup_printf("in %d%s", (int)(distance / unit), letter)
				  : g_strdup_printf("%d%s ago", (int)(distance / unit), letter);
}

const char *words_plural(gint64 count)
{
	return count == 1 ? "" : "s";
}

bool words_is(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

bool words_is_unset(const json_t *component)
{
	return json_says(component, "health", "unset");
}

int words_urgency(const json_t *component)
{
	Mood mood = words_mood(json_get_text(component, "health"));

	if (mood == MOOD_BAD)
		return URGENCY_MOST;
	if (words_is(component, "armed"))
		return URGENCY_ARMED;
	if (words_is_unset(component))
		return URGENCY_UNSET;
	return mood == MOOD_STOPPED ? URGENCY_STOPPED : URGENCY_CALM;
}
