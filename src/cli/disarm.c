#include "base/text.h"
#include "cli/commit.h"
#include "cli/switches.h"
#include "office/component.h"
#include "trust/latch.h"

/* Saying "disarmed" of something that goes on running would be a dangerous lie. */
static bool check_obeys_switch(const Call *call, GError **error)
{
	g_autoptr(Component) component = component_load(call->snapshot->rules, call->args[0], NULL);

	return !component || component->problems->len || component->tier == TIER_EXECUTE ||
	       fail(error, ERROR_INVALID,
		    "%s has tier: %s, so no switch stops it; run: reeve pause %s", component->name,
		    tier_names[component->tier], component->name);
}

bool cmd_disarm(Call *call, GError **error)
{
	const char *name = call->args[0];
	g_autofree char *path = g_strconcat("arm/", name, NULL);
	g_autofree char *subject = g_strconcat("Disarm ", name, NULL);

	/* arm/ also holds pauses, and removing one would start something. */
	if (!text_is_name(name) && !g_str_equal(name, SWITCH_MASTER))
		return switches_check_name(call, SWITCH_MASTER, error) &&
		       fail(error, ERROR_INVALID, "\"%s\" cannot be the name of a switch", name);
	if (!switches_exists(call, name)) {
		if (!switches_check_name(call, SWITCH_MASTER, error) ||
		    !check_obeys_switch(call, error))
			return false;
		print("%s is not armed.\n", name);
		return true;
	}

	/* First, since it stops the component even if git then cannot commit. */
	bool is_latched =
		call->office->host && latch_set(call->office, name, &call->snapshot->tip, NULL);

	if (!commit_file(call, path, NULL, subject, error))
		return fail_prefix(
			error,
			is_latched ? "%s is stopped on this host, but that is not committed: "
				   : "%s is STILL ARMED; delete its file in the host's arm/: ",
			name);
	print("Disarmed %s.\n", name);
	switches_remind_clone(call);
	return check_obeys_switch(call, error);
}
