#include "cli/commit.h"
#include "cli/switches.h"
#include "trust/arming.h"

bool cmd_resume(Call *call, GError **error)
{
	const char *name = call->args[0];
	g_autofree char *file = g_strconcat(name, PAUSED_SUFFIX, NULL);
	g_autofree char *path = g_strconcat("arm/", file, NULL);
	g_autofree char *subject = g_strconcat("Resume ", name, NULL);
	bool has_own = switches_exists(call, file);

	if (!has_own && json_object_get(call->snapshot->held, path))
		return fail(error, ERROR_INVALID,
			    "the removal of %s is held; its owner runs: reeve accept %s", path,
			    path);
	if (has_own ? !commit_file(call, path, NULL, subject, error)
		    : !switches_check_name(call, SWITCH_ALL, error))
		return false;
	if (!g_str_equal(name, SWITCH_ALL) && arming_pause(call->snapshot, SWITCH_ALL).exists)
		return fail(error, ERROR_INVALID, "%s stays paused with ALL; run: reeve resume ALL",
			    name);
	print(has_own ? "Resumed %s.\n" : "%s is not paused.\n", name);
	if (has_own)
		switches_remind_clone(call);
	return true;
}
