#include "cli/switches.h"

#include "base/clock.h"
#include "base/text.h"

bool switches_check_name(const Call *call, const char *whole, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) components = rules_components(call->snapshot->rules);

	g_strv_builder_add_many(builder, whole, SWITCH_SENDER, NULL);
	g_strv_builder_addv(builder, (const char **)components);

	g_auto(GStrv) known = g_strv_builder_end(builder);
	g_autofree char *hint = text_suggest(call->args[0], (const char **)known);

	return g_strv_contains((const char **)known, call->args[0]) ||
	       fail(error, ERROR_NOT_FOUND, "no component \"%s\" is committed on %s%s",
		    call->args[0], call->office->branch, hint);
}

static bool read_until(gint64 *out, const Call *call, GError **error)
{
	const char *text = call->options.until;

	if (clock_parse_duration(out, text, NULL))
		*out += clock_now();
	else if (!clock_parse_time(out, text, call->snapshot->rules->zone, error))
		return fail_prefix(error, "--until takes a duration such as 3d, or a time: ");
	return *out > clock_now() || fail(error, ERROR_INVALID, "--until %s is in the past", text);
}

char *switches_text(const Call *call, GError **error)
{
	gint64 until = 0;

	if (call->options.until && !read_until(&until, call, error))
		return NULL;

	g_autofree char *reason =
		call->options.message ? text_line(call->options.message, 2000) : NULL;

	return switch_format(until, reason);
}

bool switches_exists(const Call *call, const char *file)
{
	g_autofree char *path = g_strconcat("arm/", file, NULL);

	/* Not the accepted tree: a file that is held is there too. */
	g_autoptr(git_tree) tree = tree_open(call->office->repo, &call->snapshot->tip, NULL);

	return tree && !strchr(file, '/') && *file &&
	       files_kind(&(Files){ .tree = tree }, path) != PATH_ABSENT;
}

void switches_remind_clone(const Call *call)
{
	if (!call->office->host && !call->office->link)
		print("This clone is not the host: it takes effect once the host's %s has this "
		      "commit.\n",
		      call->office->branch);
}
