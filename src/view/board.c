#include "view/board.h"

#include "alarm/alarm.h"
#include "alarm/casebook.h"
#include "base/clock.h"
#include "health/funds.h"
#include "health/roster.h"
#include "office/reach.h"
#include "outbox/item.h"
#include "room/listing.h"
#include "view/words.h"

enum {
	RECENT_RUNS = 24,
};

void board_survey(Overview *out, Office *office)
{
	g_autofree char *path = office->host ? casebook_path(office, false) : NULL;
	g_autoptr(json_t) book = path ? casebook_read(path) : NULL;

	overview_take(out, office, json_get_text(book, "trouble"));
}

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

/* Oldest first. A run that a crash left open is not running. */
static json_t *recent_outcomes(const Overview *overview, const Member *member)
{
	gint64 longest = member->component ? member->component->timeout + MINUTE : 0;
	g_autoptr(json_t) runs = store_rows(
		overview->office->store, NULL,
		"SELECT coalesce(outcome, iif(started > ?2, 'running', 'unfinished')) AS outcome"
		" FROM runs WHERE component = ?1 AND trigger IS NOT 'dry-run'"
		" ORDER BY number DESC LIMIT ?3",
		TEXT(member->name), NUMBER(clock_now() - longest), NUMBER(RECENT_RUNS));
	json_t *outcomes = json_array();

	json_each (run, runs)
		json_array_insert(outcomes, 0, json_object_get(run, "outcome"));
	return outcomes;
}

static json_t *describe_member(const Overview *overview, const Member *member,
			       const Expenses *expenses)
{
	const Component *it = member->component;
	const Rules *rules = overview->snapshot->rules;
	bool has_switch = it && (it->tier == TIER_EXECUTE || it->matrix);
	bool is_cleared = it && roster_needs_arming(it) && member->stop == STOP_NONE;
	bool armed = is_cleared || (has_switch && is_armed(overview, member->name));
	gint64 until = armed ? switch_read(&rules->files, it->name, rules->zone, NULL).until : 0;
	json_t *setup = json_array();

	for (guint i = 0; it && i < it->setup->len; i++)
		json_array_append_new(setup, json_text(it->setup->pdata[i]));

	const struct {
		const char *key;
		json_t *value;
	} facts[] = {
		{ "name", json_text(member->name) },
		{ "tier", json_text(it ? tier_names[it->tier] : NULL) },
		{ "has_switch", json_boolean(has_switch) },
		{ "armed", json_boolean(armed) },
		{ "armed_until", json_time(until) },
		{ "health", json_text(json_get_text(overview->health, member->name)) },
		{ "outcome", json_text(json_get_text(member->pulse, "outcome")) },
		{ "beat", json_time(json_get_int(member->pulse, "beat")) },
		{ "next", json_time(next_run(member)) },
		{ "setup", setup },
		{ "reach", it ? reach_list(it) : json_array() },
		{ "recent", recent_outcomes(overview, member) },
		{ "colour",
		  json_text(it && it->colour ? it->colour : words_colour_for(member->name)) },
		{ "spend", expenses && it && it->has_model ? funds_describe(expenses, rules, it)
							   : json_null() },
	};
	json_t *row = json_object();

	for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
		json_object_set_new_nocheck(row, facts[i].key, facts[i].value);
	return row;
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

static gint64 oldest_proposal(const Overview *overview)
{
	gint64 oldest = 0;

	json_each (proposal, overview->proposals)
		if (!oldest || json_get_int(proposal, "opened") < oldest)
			oldest = json_get_int(proposal, "opened");
	return oldest;
}

/* One that drafts messages with a model shows the whole way through, so it is the one to begin
 * with. Once a model is at work, the rest may stay unset for ever without a word. */
static const char *choose_first_hire(const GPtrArray *roster)
{
	const Component *best = NULL;
	int most = -1;

	for (guint i = 0; roster && i < roster->len; i++) {
		const Member *member = roster->pdata[i];
		const Component *it = member->component;

		if (!it || it->problems->len)
			continue;
		if (it->has_model && !it->setup->len &&
		    (it->channels->len || json_get_int(member->pulse, "beat")))
			return NULL;

		int merit = 2 * it->has_model + (it->channels->len > 0);

		if (it->setup->len && merit > most) {
			most = merit;
			best = it;
		}
	}
	return best ? best->name : NULL;
}

/* Only for a component that can be asked something. */
static void add_presence(json_t *it, const Component *component, const json_t *busy)
{
	bool listens = component && (component->has_model || component->on_task);

	json_set_text(it, "presence",
		      busy	? json_get_text(busy, "presence")
		      : listens ? "idle"
				: NULL);
	json_set_int(it, "held", json_get_int(busy, "held"));
}

static json_t *describe_members(const Overview *overview, const Expenses *expenses)
{
	g_auto(Transaction) reading G_GNUC_UNUSED = store_begin_reading(overview->office->store);
	g_autoptr(json_t) presence = listing_presence(overview->office->store, NULL);
	json_t *components = json_array();

	if (!overview->snapshot || !overview->roster)
		return components;
	for (guint i = 0; i < overview->roster->len; i++) {
		const Member *member = overview->roster->pdata[i];

		if (json_says(overview->health, member->name, "retired"))
			continue;

		json_t *it = describe_member(overview, member, expenses);

		add_presence(it, member->component, json_object_get(presence, member->name));
		json_array_append_new(components, it);
	}
	return components;
}

json_t *board_describe(const Overview *overview)
{
	const Snapshot *snapshot = overview->snapshot;
	g_autoptr(Expenses) expenses =
		snapshot ? expenses_load(overview->office, overview->zone, NULL) : NULL;

	if (overview->roster)
		g_ptr_array_sort(overview->roster, compare_reach);

	json_t *board = json_pack(
		"{s:o, s:o, s:b, s:b, s:b}", "components", describe_members(overview, expenses),
		"alarms", alarms_describe(overview->alarms), "master",
		is_armed(overview, SWITCH_MASTER), "sender", is_armed(overview, SWITCH_SENDER),
		"sender_paused", snapshot && arming_pause(snapshot, SWITCH_SENDER).exists);

	json_set_int(board, "proposals", (gint64)json_array_size(overview->proposals));
	json_object_set_new(board, "oldest_proposal", json_time(oldest_proposal(overview)));
	json_object_set_new(board, "outbox", count_items(overview));
	json_object_set_new(board, "last_tick", json_time(overview->last_tick));
	json_object_set_new(board, "notes", gather_notes(overview));
	json_object_set_new(board, "spend",
			    expenses ? funds_describe(expenses, snapshot->rules, NULL)
				     : json_null());
	json_set_text(board, "timezone", g_time_zone_get_identifier(overview->zone));
	json_set_text(board, "set_up_first", choose_first_hire(overview->roster));
	return board;
}
