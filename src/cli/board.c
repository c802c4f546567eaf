#include "cli/board.h"

#include "alarm/alarm.h"
#include "base/clock.h"
#include "health/roster.h"
#include "office/reach.h"
#include "office/switch.h"
#include "outbox/item.h"

static bool is_armed(const Overview *overview, const char *name)
{
	return overview->snapshot && arming_switch_is_on(overview->snapshot, SWITCH_MASTER, NULL) &&
	       arming_switch_is_on(overview->snapshot, name, NULL);
}

static gint64 next_run(const Member *member)
{
	const Component *it = member->component;

	return it && it->cron && component_is_ready(it) && member->stop == STOP_NONE
		       ? cron_next(it->cron, it->zone, clock_now())
		       : 0;
}

static json_t *describe_member(const Overview *overview, const Member *member)
{
	const Component *it = member->component;
	json_t *setup = json_array();

	for (guint i = 0; it && i < it->setup->len; i++)
		json_array_append_new(setup, json_text(it->setup->pdata[i]));
	return json_pack("{s:s, s:s?, s:b, s:s, s:s?, s:o, s:o, s:o, s:o}", "name", member->name,
			 "tier", it ? tier_names[it->tier] : NULL, "armed",
			 it && it->tier == TIER_EXECUTE && is_armed(overview, member->name),
			 "health", json_get_text(overview->health, member->name), "outcome",
			 json_get_text(member->pulse, "outcome"), "beat",
			 json_time(json_get_int(member->pulse, "beat")), "next",
			 json_time(next_run(member)), "setup", setup, "reach",
			 it ? reach_list(it) : json_array());
}

static json_t *count_items(const Overview *overview)
{
	json_t *counts = json_object();

	for (guint i = 0; overview->items && i < overview->items->len; i++) {
		const char *state = item_states[((Item *)overview->items->pdata[i])->state];

		json_set_int(counts, state, json_get_int(counts, state) + 1);
	}
	return counts;
}

static json_t *gather_notes(const Overview *overview)
{
	g_autofree char *age = clock_format_duration(MAX(clock_now() - overview->last_tick, 0));
	json_t *notes = json_array();

	if (!overview->office->host)
		json_array_append_new(notes,
				      json_text("This clone is not the host: it shows what it "
						"last fetched."));
	if (!overview->last_tick)
		json_array_append_new(
			notes, json_text("No tick has ever run, so nothing runs by itself. "
					 "Start reeve daemon, or run reeve tick from cron."));
	else if (overview->last_tick + PULSE_TICK_IS_LATE <= clock_now())
		json_array_append_new(
			notes, json_sprintf("No tick has run for %s, so nothing is running by "
					    "itself. Check reeve daemon, or the cron line.",
					    age));
	if (overview->snapshot && !overview->snapshot->rules->alarm_channel)
		json_array_append_new(notes,
				      json_text("The rules name no usable channel for alarms. Add "
						"alarms: {channel: NAME} to " RULES_PATH "."));
	return notes;
}

static gint64 rank(const Member *member)
{
	return member->component && member->component->tier == TIER_EXECUTE
		       ? 1 + reach_weight(member->component)
		       : 0;
}

/* What can do the most harm comes first. */
static int compare_reach(const void *first, const void *second)
{
	gint64 a = rank(*(Member *const *)first), b = rank(*(Member *const *)second);

	return (a < b) - (a > b);
}

static json_t *describe(const Overview *overview)
{
	json_t *components = json_array();

	if (overview->roster)
		g_ptr_array_sort(overview->roster, compare_reach);

	for (guint i = 0; overview->roster && i < overview->roster->len; i++)
		if (!json_says(overview->health, ((Member *)overview->roster->pdata[i])->name,
			       "retired"))
			json_array_append_new(
				components, describe_member(overview, overview->roster->pdata[i]));
	return json_pack(
		"{s:o, s:o, s:b, s:b, s:I, s:o, s:o, s:o}", "components", components, "alarms",
		alarms_describe(overview->alarms), "master", is_armed(overview, SWITCH_MASTER),
		"sender", is_armed(overview, SWITCH_SENDER), "proposals",
		(json_int_t)json_array_size(overview->proposals), "outbox", count_items(overview),
		"last_tick", json_time(overview->last_tick), "notes", gather_notes(overview));
}

static char *local_time(const json_t *row, const char *key, GTimeZone *zone)
{
	gint64 time;

	return json_get_text(row, key) &&
			       clock_parse_time(&time, json_get_text(row, key), zone, NULL)
		       ? clock_format_local(time, zone)
		       : g_strdup("-");
}

static void print_components(const json_t *components, GTimeZone *zone)
{
	g_autoptr(json_t) rows = json_array();

	table_add(rows, "COMPONENT", "TIER", "ARMED", "HEALTH", "LAST BEAT", "NEXT RUN", NULL);
	json_each (it, components) {
		g_autofree char *beat = local_time(it, "beat", zone),
				*next = local_time(it, "next", zone);
		const char *armed = json_is_true(json_object_get(it, "armed")) ? "yes" : "no";

		table_add(rows, json_get_text(it, "name"),
			  json_get_text(it, "tier") ? json_get_text(it, "tier") : "-",
			  json_says(it, "tier", "execute") ? armed : "-",
			  json_get_text(it, "health"), beat, next, NULL);
	}
	if (json_array_size(components))
		print_table(rows);
	else
		print("No components. Each is a file: agents/NAME.md\n");
	json_each (it, components)
		json_each (line, json_object_get(it, "setup"))
			print("To set up %s: %s\n", json_get_text(it, "name"),
			      json_string_value(line));
}

static void print_queues(const Overview *overview, json_t *board)
{
	const char *state;
	json_t *count;

	print("\nMASTER is %s. The sender is %s%s.\n",
	      json_is_true(json_object_get(board, "master")) ? "armed" : "disarmed",
	      json_is_true(json_object_get(board, "sender")) ? "armed" : "disarmed",
	      arming_pause(overview->snapshot, SWITCH_SENDER).exists ? " and paused" : "");
	if (json_array_size(overview->proposals))
		print("Proposals waiting for you: %zu (reeve proposals)\n",
		      json_array_size(overview->proposals));
	json_object_foreach (json_object_get(board, "outbox"), state, count)
		print("Outbox, %s: %d (reeve outbox)\n", state, (int)json_integer_value(count));
}

void board_print(Call *call, const Overview *overview)
{
	g_autoptr(json_t) board = describe(overview);

	call->status = json_array_size(overview->alarms) > 0;
	if (call->options.json) {
		print_json(board);
		return;
	}
	json_each (alarm, overview->alarms) {
		g_autofree char *line = alarm_format(alarm, overview->zone);

		print("ALARM %s\n%s", line,
		      alarm_index + 1 == json_array_size(overview->alarms) ? "\n" : "");
	}
	if (overview->roster) {
		print_components(json_object_get(board, "components"), overview->zone);
		print_queues(overview, board);
	}
	json_each (note, json_object_get(board, "notes"))
		print("%s\n", json_string_value(note));
}
