#include "cli/commit.h"
#include "cli/switches.h"
#include "health/roster.h"
#include "trust/proof.h"

static bool has_trigger(const Component *it)
{
	return it && component_is_ready(it) && (it->cron || it->each || it->on_changed[0]);
}

/* Sets *goes_on when only an expectation is retired: a schedule that events have replaced, or a
 * count that is no longer reported. */
static bool check_can_retire(bool *goes_on, const Call *call, const char *name, GError **error)
{
	g_autoptr(GPtrArray) roster = roster_take(call->snapshot, false, error);

	for (guint i = 0; roster && i < roster->len; i++) {
		const Member *member = roster->pdata[i];
		const Component *it = member->component;

		if (!g_str_equal(member->name, name))
			continue;
		*goes_on = has_trigger(it) && (heartbeat_lost(member->pulse, it) ||
					       heartbeat_zeroed(member->pulse, it));
		return *goes_on || !has_trigger(it) || roster_needs_arming(it) ||
		       fail(error, ERROR_INVALID,
			    "%s would go on running; first commit the removal of %s, or of its "
			    "schedule:, each: and on:",
			    name, it->path);
	}
	return roster && fail(error, ERROR_NOT_FOUND,
			      "nothing named \"%s\" is expected to run; see: reeve status", name);
}

static bool check_obeyed(const Call *call, const char *name, GError **error)
{
	Office *office = call->office;

	if (!office->host || commit_approval(call) == APPROVAL_BRANCH)
		return true;

	g_autoptr(json_t) rows =
		store_rows(office->store, error, "SELECT head FROM retirements WHERE component = ?",
			   TEXT(name));
	git_oid head = repo_parse_id(json_get_text(json_array_get(rows, 0), "head")), judged;

	if (!rows || !proof_judged(&judged, office, error))
		return false;
	return (json_array_size(rows) &&
		!repo_contains(office->repo, &call->snapshot->tip, &head)) ||
	       fail(error, ERROR_INVALID, "that is committed, but %s is still expected to run: %s",
		    name,
		    repo_contains(office->repo, &call->snapshot->tip, &judged)
			    ? "the forge has yet to say who you are"
			    : "only its owner can retire it, with their own login or key");
}

bool cmd_retire(Call *call, GError **error)
{
	const char *name = call->args[0];
	g_autofree char *armed = g_strconcat("arm/", name, NULL);
	g_autofree char *paused = g_strconcat(armed, PAUSED_SUFFIX, NULL);
	g_autofree char *subject = g_strconcat("Retire ", name, NULL);
	g_autofree char *trailer = g_strconcat(TRAILER_RETIRE ": ", name, NULL);
	g_autoptr(GPtrArray) changes = changes_new();
	bool goes_on = false;

	if (!check_can_retire(&goes_on, call, name, error))
		return false;
	if (!goes_on && (!commit_stage(changes, call, armed, NULL, error) ||
			 !commit_stage(changes, call, paused, NULL, error)))
		return false;
	if (!commit_changes(call, changes, subject, trailer, error) ||
	    !check_obeyed(call, name, error))
		return false;
	if (goes_on)
		print("Retired what %s no longer does. It goes on under its present rules.\n",
		      name);
	else
		print("Retired %s: no run of it is expected.\n", name);
	switches_remind_clone(call);
	return true;
}
