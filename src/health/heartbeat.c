#include "health/heartbeat.h"

#include "base/clock.h"
#include "office/expect.h"

enum {
	/* As in cron, a clock that goes back further than this was wrong, and is not waited for. */
	CLOCK_CORRECTION = 3 * HOUR,
	STEADY_STREAK = 5,
	METRIC_LIMIT = 50,
};

static bool has_events(const Component *component)
{
	return component->each || component->on_changed[0];
}

const char *heartbeat_lost(const json_t *pulse, const Component *component)
{
	if (!json_get_int(pulse, "since"))
		return NULL;
	if (!component)
		return "file";
	if (component->problems->len)
		return NULL;
	if (component->setup->len)
		return "set-up";
	if (json_get_text(pulse, "schedule") && !component->schedule)
		return "schedule";
	if (json_is_true(json_object_get(pulse, "events")) && !has_events(component) &&
	    !component->schedule)
		return "trigger";
	return NULL;
}

gint64 heartbeat_zeroed(const json_t *pulse, const Component *component)
{
	const char *metric;
	json_t *since;

	json_object_foreach (json_object_get(pulse, "zeroed"), metric, since)
		if (!expect_covers(component->expect, metric))
			return json_integer_value(since);
	return 0;
}

static void take_retirement(json_t *pulse, const Component *component, const Circumstances *now)
{
	static const char *const dropped[] = { "schedule", "events",   "since",	 "queued",
					       "failing",  "failures", "hint",	 "streaks",
					       "zeroed",   "beat",     "outcome" };

	if (!now->retired || json_says(pulse, "retired", now->retired))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(dropped); i++)
		json_object_del(pulse, dropped[i]);
	json_set_text(pulse, "retired", now->retired);
	if (!component)
		json_object_clear(pulse);
}

static void correct_clock(json_t *pulse, gint64 now)
{
	static const char *const times[] = { "since", "slot", "beat", "queued", "ran" };

	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		if (json_get_int(pulse, times[i]) > now + CLOCK_CORRECTION)
			json_set_int(pulse, times[i], now);
}

/* Moves only when a slot has passed, so that a stopped component's pulse is not news each tick. */
static void suspend(json_t *pulse, const Component *component, gint64 until)
{
	gint64 since = json_get_int(pulse, "since");

	if (component->cron && cron_last(component->cron, component->zone, since, until))
		json_set_int(pulse, "since", until);
}

void heartbeat_expect(json_t *pulse, const Component *component, const Circumstances *now)
{
	take_retirement(pulse, component, now);
	if (!component || !component_is_ready(component))
		return;
	/* Events that take the place of a schedule work while its loss is still an alarm. */
	if (component->on_changed[0] && !json_get_text(pulse, "commit"))
		json_set_text(pulse, "commit", now->tip);
	if (heartbeat_lost(pulse, component))
		return;

	const char *zone = g_time_zone_get_identifier(component->zone);

	if (!json_get_int(pulse, "since") || !json_says(pulse, "zone", zone) ||
	    g_strcmp0(json_get_text(pulse, "schedule"), component->schedule) != 0)
		json_set_int(pulse, "since", MIN(now->arrived, now->now));
	json_set_text(pulse, "schedule", component->schedule);
	json_set_text(pulse, "zone", zone);
	json_set_int(pulse, "grace", component->grace);
	json_object_set_new(pulse, "events", json_boolean(has_events(component)));
	if (!component->on_changed[0])
		json_object_del(pulse, "commit");
	correct_clock(pulse, now->now);
	suspend(pulse, component, now->stopped ? now->now : now->resumed - 1);
	if (now->stopped)
		json_object_del(pulse, "queued");
}

gint64 heartbeat_due_slot(const json_t *pulse, const Component *component, gint64 now)
{
	gint64 after = MAX(json_get_int(pulse, "since"), json_get_int(pulse, "slot"));

	return component->cron ? cron_last(component->cron, component->zone, after, now) : 0;
}

gint64 heartbeat_missed_slot(const json_t *pulse, const Component *component, gint64 now)
{
	gint64 after = MAX(json_get_int(pulse, "since"), json_get_int(pulse, "beat"));
	gint64 slot = component->cron ? cron_next(component->cron, component->zone, after) : 0;

	return slot && slot + component->grace <= now ? slot : 0;
}

bool heartbeat_is_coming(const json_t *pulse, gint64 now)
{
	gint64 queued = json_get_int(pulse, "queued");

	return queued && now < queued + json_get_int(pulse, "grace");
}

static json_t *member(json_t *pulse, const char *key)
{
	if (!json_is_object(json_object_get(pulse, key)))
		json_object_set_new(pulse, key, json_object());
	return json_object_get(pulse, key);
}

/* A metric that is no longer reported has fallen to zero as well. */
static void record_metrics(json_t *pulse, const Beat *beat)
{
	json_t *streaks = member(pulse, "streaks"), *zeroed = member(pulse, "zeroed"), *value;
	g_autoptr(json_t) before = json_copy(streaks);
	const char *name;

	json_object_clear(streaks);
	json_object_foreach ((json_t *)beat->metrics, name, value) {
		if (json_number_value(value) <= 0 || json_object_size(streaks) == METRIC_LIMIT)
			continue;
		json_set_int(streaks, name, MIN(json_get_int(before, name) + 1, STEADY_STREAK));
		json_object_del(zeroed, name);
	}
	json_object_foreach (before, name, value)
		if (json_integer_value(value) == STEADY_STREAK && !json_object_get(streaks, name) &&
		    json_number_value(json_object_get(beat->metrics, name)) == 0 &&
		    json_object_size(zeroed) < METRIC_LIMIT)
			json_set_int(zeroed, name, beat->started);
}

void heartbeat_record(json_t *pulse, const Beat *beat)
{
	json_object_del(pulse, "queued");
	json_set_int(pulse, "ran", beat->ended);
	json_set_text(pulse, "outcome", outcome_names[beat->outcome]);
	json_set_text(pulse, "hint", beat->hint);
	json_set_int(pulse, "failures", beat->is_beat ? 0 : json_get_int(pulse, "failures") + 1);
	if (beat->is_beat || !json_get_int(pulse, "failing"))
		json_set_int(pulse, "failing", beat->is_beat ? 0 : beat->started);
	if (beat->is_beat)
		json_set_int(pulse, "beat", beat->started);
	if (beat->is_beat && beat->metrics)
		record_metrics(pulse, beat);
}
