#include "cli/commit.h"
#include "cli/switches.h"

bool cmd_pause(Call *call, GError **error)
{
	const char *name = call->args[0];
	g_autofree char *text =
		switches_check_name(call, SWITCH_ALL, error) ? switches_text(call, error) : NULL;
	g_autofree char *path = g_strconcat("arm/", name, PAUSED_SUFFIX, NULL);
	g_autofree char *subject = g_strconcat("Pause ", name, NULL);

	if (!text || !commit_file(call, path, text, subject, error))
		return false;
	if (call->options.until)
		print("Paused %s. It goes on by itself, or when you run: reeve resume %s\n", name,
		      name);
	else
		print("Paused %s, with a weekly reminder, until you run: reeve resume %s\n", name,
		      name);
	switches_remind_clone(call);
	return true;
}
