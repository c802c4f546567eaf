#include "health/roster.h"

#include "base/clock.h"

void member_free(Member *member)
{
	g_clear_pointer(&member->component, component_free);
	json_decref(member->pulse);
	g_free(member->name);
	g_free(member->retired);
	shortfall_clear(&member->shortfall);
	g_free(member);
}

bool roster_needs_arming(const Component *component)
{
	return component->tier == TIER_EXECUTE && !component->simulate;
}

bool roster_is_elsewhere(const Office *office, const Component *component)
{
	return office->host && office->link && g_strcmp0(office->host->name, component->host) != 0;
}

static gint64 pause_end(const Snapshot *snapshot, const char *name, gint64 now)
{
	g_autofree char *file = g_strconcat(name, PAUSED_SUFFIX, NULL);
	gint64 until =
		switch_read(&snapshot->rules->files, file, snapshot->rules->zone, NULL).until;

	return until <= now ? until : 0;
}

gint64 roster_unseen_since(const Snapshot *snapshot, gint64 dated)
{
	const Host *host = snapshot->office->host;
	gint64 last_tick = 0;

	pulse_last_tick(&last_tick, snapshot->office, NULL);
	return MAX(MAX(dated, last_tick), host ? host->trusted_at : 1);
}

/* What is the same for every member. */
static Circumstances observe(const Snapshot *snapshot, const char *tip)
{
	gint64 now = clock_now();

	return (Circumstances){ .now = now,
				.arrived = roster_unseen_since(snapshot, snapshot->committed),
				.tip = tip,
				.resumed = pause_end(snapshot, SWITCH_ALL, now) };
}

static void expect(const Snapshot *snapshot, json_t *pulse, const Member *member,
		   const Component *component, Circumstances now)
{
	gint64 resumed = pause_end(snapshot, member->name, now.now);

	now.resumed = MAX(now.resumed, resumed);
	now.retired = member->retired;
	now.stopped = member->stop != STOP_NONE;
	if (member->is_elsewhere)
		json_object_clear(pulse);
	else
		heartbeat_expect(pulse, component, &now);
}

/* Reads the pulse again under the write lock, since a run may have ended meanwhile. */
static bool save_pulse(const Snapshot *snapshot, Member *member, const Component *component,
		       GError **error)
{
	json_decref(member->pulse);
	member->pulse = pulse_get(snapshot->office, member->name, error);
	if (!member->pulse)
		return false;
	expect(snapshot, member->pulse, member, component, observe(snapshot, HEX(&snapshot->tip)));
	return pulse_put(snapshot->office->store, member->name, member->pulse, error);
}

static bool save_all(const Snapshot *snapshot, const GPtrArray *changed, GError **error)
{
	g_auto(Transaction) transaction = store_begin(snapshot->office->store, error);

	for (guint i = 0; transaction && i < changed->len; i++) {
		Member *member = changed->pdata[i];

		if (!save_pulse(snapshot, member, member->component, error))
			return false;
	}
	return transaction && store_commit(&transaction, error);
}

static json_t *load_retirements(Store *store, GError **error)
{
	g_autoptr(json_t) rows = store_rows(store, error, "SELECT * FROM retirements");
	json_t *heads = rows ? json_object() : NULL;

	json_each (row, rows)
		json_set_text(heads, json_get_text(row, "component"), json_get_text(row, "head"));
	return heads;
}

static Member *member_new(const char *name, const json_t *retirements)
{
	Member *member = g_new0(Member, 1);

	member->name = g_strdup(name);
	member->retired = g_strdup(json_get_text(retirements, name));
	return member;
}

/* An office with no model reads no expenses. */
static void find_shortfalls(const GPtrArray *roster, const Snapshot *snapshot)
{
	g_autoptr(Expenses) expenses = NULL;
	g_autoptr(GError) error = NULL;

	for (guint i = 0; i < roster->len; i++) {
		Member *member = roster->pdata[i];

		if (!member->component || !member->component->model || member->is_elsewhere)
			continue;
		if (!expenses && !error)
			expenses = expenses_load(snapshot->office, snapshot->rules->zone, &error);
		member->shortfall =
			expenses ? funds_shortfall(expenses, snapshot->rules, member->component)
				 : shortfall_of_error(error);
	}
}

/* One for each component, and then one for each pulse that has outlived its component. */
static GPtrArray *list_members(const Rules *rules, json_t *pulses, const json_t *retirements)
{
	GPtrArray *roster = g_ptr_array_new_with_free_func((GDestroyNotify)member_free);
	g_autoptr(GPtrArray) components = component_load_all(rules);
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
	const char *name;
	json_t *pulse;

	g_ptr_array_set_free_func(components, NULL);
	for (guint i = 0; i < components->len; i++) {
		Component *component = components->pdata[i];
		Member *member = member_new(component->name, retirements);

		member->component = component;
		g_ptr_array_add(roster, member);
		g_hash_table_add(listed, member->name);
	}
	json_object_foreach (pulses, name, pulse)
		if (!g_hash_table_contains(listed, name))
			g_ptr_array_add(roster, member_new(name, retirements));
	return roster;
}

GPtrArray *roster_take(const Snapshot *snapshot, bool save, GError **error)
{
	g_autoptr(json_t) pulses = pulse_load_all(snapshot->office, error);
	g_autoptr(json_t) retirements =
		pulses ? load_retirements(snapshot->office->store, error) : NULL;

	if (!retirements)
		return NULL;

	g_autoptr(GPtrArray) roster = list_members(snapshot->rules, pulses, retirements);
	g_autoptr(GPtrArray) changed = g_ptr_array_new();
	const char *tip = HEX(&snapshot->tip);
	Circumstances now = observe(snapshot, tip);

	for (guint i = 0; i < roster->len; i++) {
		Member *member = roster->pdata[i];
		const Component *component = member->component;
		const char *name = member->name;

		if (!json_object_get(pulses, name))
			json_object_set_new(pulses, name, json_object());

		json_t *stored = json_object_get(pulses, name);

		member->stop = arming_check(snapshot, name,
					    component && roster_needs_arming(component), NULL);
		member->is_elsewhere =
			component && roster_is_elsewhere(snapshot->office, component);
		member->pulse = save ? json_deep_copy(stored) : json_incref(stored);
		expect(snapshot, member->pulse, member, component, now);
		if (save && !json_equal(member->pulse, stored))
			g_ptr_array_add(changed, member);
	}
	find_shortfalls(roster, snapshot);
	return !changed->len || save_all(snapshot, changed, error) ? g_steal_pointer(&roster)
								   : NULL;
}

bool roster_enrol(const Snapshot *snapshot, const Component *component, GError **error)
{
	g_autoptr(json_t) retirements = load_retirements(snapshot->office->store, error);
	g_autoptr(Member) member = member_new(component->name, retirements);

	return retirements && save_pulse(snapshot, member, component, error);
}
