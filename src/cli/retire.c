#include "cli/commit.h"
#include "cli/switches.h"
#include "health/roster.h"
#include "trust/proof.h"

static bool check_can_retire(const Call *call, const char *name, GError **error)
{
	g_autoptr(GPtrArray) roster = roster_take(call->snapshot, false, error);

	for (guint i = 0; roster && i < roster->len; i++) {
		const Member *member = roster->pdata[i];
		const Component *it = member->component;

		if (!g_str_equal(member->name, name))
			continue;
		return !it || !component_is_ready(it) || roster_needs_arming(it) ||
		       !(it->cron || it->each || it->on_changed[0]) ||
		       fail(error, ERROR_INVALID,
			    "%s would go on running; first commit the removal of %s, or of its "
			    "schedule:, each: and on:",
			    name, it->path);
	}
	return roster && fail(error, ERROR_NOT_FOUND,
			      "nothing named \"%s\" is expected to run; see: reeve status", name);
}

bool cmd_retire(Call *call, GError **error)
{
	const char *name = call->args[0];
	g_autofree char *armed = g_strconcat("arm/", name, NULL);
	g_autofree char *paused = g_strconcat(armed, PAUSED_SUFFIX, NULL);
	g_autofree char *subject = g_strconcat("Retire ", name, NULL);
	g_autofree char *trailer = g_strconcat(TRAILER_RETIRE ": ", name, NULL);
	g_autoptr(GPtrArray) changes = changes_new();

	if (!check_can_retire(call, name, error) ||
	    !commit_stage(changes, call, armed, NULL, error) ||
	    !commit_stage(changes, call, paused, NULL, error) ||
	    !commit_changes(call, changes, subject, trailer, error))
		return false;
	print("Retired %s: no run of it is expected.\n", name);
	switches_remind_clone(call);
	return true;
}
