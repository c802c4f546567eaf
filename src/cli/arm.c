#include "base/text.h"
#include "cli/commit.h"
#include "cli/switches.h"
#include "office/component.h"
#include "trust/arming.h"
#include "trust/latch.h"

static bool check_armable(const Call *call, GError **error)
{
	g_autoptr(Component) component = component_load(call->snapshot->rules, call->args[0], NULL);

	if (!component)
		return true;
	if (component->problems->len)
		return component_check_ready(component, error);
	return component->tier == TIER_EXECUTE ||
	       fail(error, ERROR_INVALID,
		    "%s has tier: %s, so it never acts alone and needs no arming; to stop it, run: "
		    "reeve pause %s",
		    component->name, tier_names[component->tier], component->name);
}

static void say_what_else_stops_it(const Call *call, const char *name)
{
	g_autoptr(GError) why = NULL;

	if ((!g_str_equal(name, SWITCH_MASTER) &&
	     !arming_switch_is_on(call->snapshot, SWITCH_MASTER, &why)) ||
	    arming_check(call->snapshot, name, false, &why) != STOP_NONE)
		print("It cannot act yet: %s\n", why->message);
}

/* With a remote the commit is made there, and a checkout that cannot follow keeps its deletion. */
static bool check_lifted(const Call *call, const char *name, GError **error)
{
	return !call->office->link ||
	       !latch_sees_removal(call->office, name, &call->snapshot->tip) ||
	       fail(error, ERROR_INVALID,
		    "this checkout still removes arm/%s, which keeps it off here; push or drop "
		    "that "
		    "change, then again: reeve arm %s",
		    name, name);
}

bool cmd_arm(Call *call, GError **error)
{
	const char *name = call->args[0];

	if (!switches_check_name(call, SWITCH_MASTER, error) || !check_armable(call, error))
		return false;

	g_autofree char *text = switches_text(call, error);
	g_autofree char *path = g_strconcat("arm/", name, NULL);
	g_autofree char *subject = g_strconcat("Arm ", name, NULL);
	const Rules *rules = call->snapshot->rules;

	if (!text)
		return false;
	if (!*text && arming_switch_is_on(call->snapshot, name, NULL) &&
	    !switch_read(&rules->files, name, rules->zone, NULL).until) {
		print("%s is armed already.\n", name);
		say_what_else_stops_it(call, name);
		return true;
	}

	/* A latch from before the history was rewritten could not see this commit as newer. */
	if (latch_holds(call->office, name, &call->snapshot->tip) &&
	    !latch_set(call->office, name, &call->snapshot->tip, error))
		return false;

	/* Only new content lifts a latch. */
	g_autofree char *nonce = text_random(8);
	g_autofree char *anew = g_strdup_printf("# armed anew (%s)\n%s", nonce, text);

	if (!commit_file(call, path, switches_exists(call, name) ? anew : text, subject, error))
		return false;
	if (!check_lifted(call, name, error))
		return false;
	print("Armed %s. To stop it: git rm %s\n", name, path);
	say_what_else_stops_it(call, name);
	switches_remind_clone(call);
	return true;
}
