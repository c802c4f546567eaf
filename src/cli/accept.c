#include "base/text.h"
#include "cli/commit.h"
#include "trust/approvals.h"
#include "trust/proof.h"
#include "trust/verdict.h"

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

static bool was_published_as_held(const Office *office, const char *path)
{
	g_autoptr(json_t) entries = approvals_read(office->repo, office->space, NULL);

	json_each (hold,
		   json_object_get(json_array_get(entries, json_array_size(entries) - 1), "holds"))
		if (json_says(hold, "path", path))
			return true;
	return false;
}

/* A clone cannot know what the host holds, so it names whatever is there. */
static char *name_content(const Call *call, const char *path, GError **error)
{
	const json_t *hold = json_object_get(call->snapshot->held, path);
	Entry entry;

	if (!call->office->host && g_str_equal(path, HELD_ALL))
		return g_strdup(HEX(&call->snapshot->tip));
	if (!call->office->host && verdict_guards(path, false, NULL) &&
	    tree_find(&entry, call->snapshot->tree, path, NULL) &&
	    (entry_is_file(&entry) || (!entry.mode && was_published_as_held(call->office, path))))
		return g_strdup(HEX(&entry.id));
	if (!hold)
		error_set(error, ERROR_NOT_FOUND,
			  "%s is not held; to list what is, run on the host: reeve accept", path);
	return g_strdup(json_get_text(hold, "blob"));
}

static bool check_lifted(const Call *call, const char *path, GError **error)
{
	g_autoptr(Snapshot) now = snapshot_take(call->office, error);
	git_oid judged;

	if (!now || !call->office->host || !json_object_get(now->held, path))
		return now != NULL;
	return proof_judged(&judged, call->office, error) &&
	       fail(error, ERROR_INVALID, "that is committed, but %s is still held: %s", path,
		    git_oid_equal(&judged, &now->tip) || g_str_equal(path, HELD_ALL)
			    ? "only its owner can accept it, with their own login or key"
			    : "the forge has yet to say who you are");
}

bool cmd_accept(Call *call, GError **error)
{
	const char *path = call->args[0];

	if (!call->office->host && !(path && call->office->link))
		return fail(error, ERROR_INVALID,
			    "only the host knows what is held; run reeve accept there");
	if (!path) {
		list_held(call);
		return true;
	}

	g_autofree char *content = name_content(call, path, error);
	g_autofree char *subject = g_strconcat("Accept ", path, NULL);
	g_autofree char *trailer = g_strjoin(" ", TRAILER_ACCEPT ":", content, path, NULL);
	g_autoptr(GPtrArray) none = changes_new();

	if (!content || !commit_changes(call, none, subject, trailer, error) ||
	    !check_lifted(call, path, error))
		return false;
	print("Accepted %s as it now stands.\n", path);
	if (!call->office->host)
		print("This clone is not the host, which obeys only that path's owner.\n");
	return true;
}
