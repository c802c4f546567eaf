#include "trust/arming.h"

#include "base/clock.h"
#include "base/file.h"
#include "office/field.h"
#include "repo/branch.h"
#include "trust/holds.h"
#include "trust/latch.h"
#include "trust/lease.h"

struct Lookout {
	Office *office;
	char *name;
	bool needs_arming;
	GPtrArray *paths;
	char *stamp; /* of those paths at the last check that found no stop */
	gint64 second;
	Snapshot *snapshot;
};

bool arming_switch_is_on(const Snapshot *snapshot, const char *name, GError **why)
{
	const Rules *rules = snapshot->rules;
	Switch state = switch_read(&rules->files, name, rules->zone, NULL);

	g_autofree char *path = g_strconcat("arm/", name, NULL);
	const json_t *hold = json_object_get(snapshot->held, path);

	if (!state.exists && hold)
		return fail(why, ERROR_INVALID, "%s is held: %s", path, json_get_text(hold, "why"));
	if (!state.exists)
		return fail(why, ERROR_INVALID, "arm/%s is not on %s; to arm it, run: reeve arm %s",
			    name, snapshot->office->branch, name);
	if (state.broken)
		return fail(why, ERROR_INVALID, "arm/%s cannot be read; run: reeve check", name);
	if (state.until && state.until <= clock_now()) {
		g_autofree char *until = clock_format_local(state.until, rules->zone);

		return fail(why, ERROR_INVALID, "arm/%s ran out at %s; run: reeve arm %s", name,
			    until, name);
	}
	return !latch_holds(snapshot->office, name, &snapshot->tip) ||
	       fail(why, ERROR_INVALID,
		    "arm/%s was removed on this host, and stays off until you run: reeve arm %s",
		    name, name);
}

static Switch read_pause(const Rules *rules, const char *name)
{
	g_autofree char *file = g_strconcat(name, PAUSED_SUFFIX, NULL);
	Switch pause = switch_read(&rules->files, file, rules->zone, NULL);

	if (pause.broken)
		pause.until = 0;
	pause.exists = pause.exists && (!pause.until || pause.until > clock_now());
	return pause;
}

Switch arming_pause(const Snapshot *snapshot, const char *name)
{
	Switch own = read_pause(snapshot->rules, name);

	return own.exists ? own : read_pause(snapshot->rules, SWITCH_ALL);
}

Stop arming_check(const Snapshot *snapshot, const char *name, bool needs_arming, GError **why)
{
	const json_t *rewritten = json_object_get(snapshot->held, HELD_ALL);

	if (rewritten) {
		error_set(why, ERROR_INVALID, "%s", json_get_text(rewritten, "why"));
		return STOP_DISARMED;
	}
	if (needs_arming) {
		/* Both are looked at, so that both latch. */
		bool master = arming_switch_is_on(snapshot, SWITCH_MASTER, why);

		if (!arming_switch_is_on(snapshot, name, master ? why : NULL) || !master)
			return STOP_DISARMED;
	}
	if (!arming_pause(snapshot, name).exists)
		return STOP_NONE;

	const char *paused = read_pause(snapshot->rules, name).exists ? name : SWITCH_ALL;

	error_set(why, ERROR_INVALID,
		  "arm/%s" PAUSED_SUFFIX " exists; to go on, run: reeve resume %s", paused, paused);
	return STOP_PAUSED;
}

Lookout *lookout_new(Office *office, const char *name, bool needs_arming)
{
	const char *git_dir = git_repository_commondir(office->home);
	Lookout *lookout = g_new0(Lookout, 1);
	GPtrArray *paths = lookout->paths = g_ptr_array_new_with_free_func(g_free);

	lookout->office = office;
	lookout->name = g_strdup(name);
	lookout->needs_arming = needs_arming;
	g_ptr_array_add(paths, g_strconcat(git_dir, BRANCH_LOCAL, office->branch, NULL));
	if (office->host && office->link) {
		g_ptr_array_add(paths, g_strconcat(git_repository_path(office->repo), BRANCH_LOCAL,
						   office->branch, NULL));
		g_ptr_array_add(paths, host_path(office->host, "lease", NULL));
	}
	for (const char *const *file = WORDS("packed-refs", "HEAD", "index"); *file; file++)
		g_ptr_array_add(paths, g_build_filename(git_dir, *file, NULL));
	for (const char *const *file = WORDS(SWITCH_MASTER, name); *file; file++) {
		g_ptr_array_add(paths, g_build_filename(office_folder(office), "arm", *file, NULL));
		if (office->host)
			g_ptr_array_add(paths, host_path(office->host, "latches", *file));
	}
	return lookout;
}

void lookout_free(Lookout *lookout)
{
	g_clear_pointer(&lookout->snapshot, snapshot_free);
	g_ptr_array_unref(lookout->paths);
	g_free(lookout->name);
	g_free(lookout->stamp);
	g_free(lookout);
}

/* Each new second gets a full check too: `until:` passes without any file changing. */
Stop lookout_check(Lookout *lookout, GError **why)
{
	g_autofree char *stamp = file_stamp(lookout->paths);
	gint64 now = clock_now();

	if (g_strcmp0(stamp, lookout->stamp) == 0 && now == lookout->second)
		return STOP_NONE;
	g_clear_pointer(&lookout->stamp, g_free);
	if (!lookout->snapshot || !snapshot_is_current(lookout->snapshot)) {
		g_clear_pointer(&lookout->snapshot, snapshot_free);
		lookout->snapshot = snapshot_take(lookout->office, why);
	}
	if (!lookout->snapshot || !lease_check(lookout->office, why))
		return STOP_DISARMED;

	Stop stop = arming_check(lookout->snapshot, lookout->name, lookout->needs_arming, why);

	if (stop == STOP_NONE)
		lookout->stamp = g_steal_pointer(&stamp);
	lookout->second = now;
	return stop;
}
