#include "base/text.h"
#include "cli/commit.h"
#include "trust/proof.h"

static void list_held(const Call *call)
{
	g_autoptr(json_t) list = json_array(), rows = json_array();
	const char *path;
	json_t *hold;

	json_object_foreach (call->snapshot->held, path, hold) {
		json_array_append_new(list, json_pack("{s:s, s:s}", "path", path, "reason",
						      json_get_text(hold, "why")));
		table_add(rows, path, json_get_text(hold, "why"), NULL);
	}
	if (call->options.json)
		print_json(list);
	else if (json_array_size(rows))
		print_table(rows);
	else
		print("Nothing is held.\n");
}

bool cmd_accept(Call *call, GError **error)
{
	const char *path = call->args[0];

	if (!call->office->host)
		return fail(error, ERROR_INVALID,
			    "only the host knows what is held; run reeve accept there");
	if (!path) {
		list_held(call);
		return true;
	}

	const json_t *hold = json_object_get(call->snapshot->held, path);

	if (!hold)
		return fail(error, ERROR_NOT_FOUND,
			    "%s is not held; to list what is, run: reeve accept", path);

	g_autofree char *subject = g_strconcat("Accept ", path, NULL);
	g_autofree char *trailer =
		g_strdup_printf(TRAILER_ACCEPT ": %s %s", json_get_text(hold, "blob"), path);
	g_autoptr(GPtrArray) none = changes_new();

	if (!commit_changes(call, none, subject, trailer, error))
		return false;
	print("Accepted %s as it now stands.\n", path);
	return true;
}
