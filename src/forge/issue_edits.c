#include "forge/issue_edits.h"

#include "forge/api.h"

static const json_t *find_named(const json_t *list, const char *key, const char *name)
{
	json_each (each, list)
		if (json_get_text(each, key) &&
		    g_ascii_strcasecmp(json_get_text(each, key), name) == 0)
			return each;
	return NULL;
}

/* Both forges number pull requests among their issues, and closing one would refuse a proposal. */
static json_t *read_issue(Forge *forge, const char *path, GError **error)
{
	g_autoptr(json_t) issue = api_call(forge, &(ApiCall){ .path = path }, error);

	if (!json_is_object(json_object_get(issue, "pull_request")))
		return g_steal_pointer(&issue);
	error_set(error, ERROR_INVALID, "%s is a pull request", path + 1);
	return NULL;
}

static char *issue_path(gint64 issue)
{
	return g_strdup_printf("/issues/%" G_GINT64_FORMAT, issue);
}

bool forge_label_issue(Forge *forge, gint64 number, const char *label, GError **error)
{
	g_autofree char *path = issue_path(number),
			*labels_path = g_strconcat(path, "/labels", NULL);
	g_autoptr(json_t) issue = read_issue(forge, path, error),
			  body = json_pack("{s:[s]}", "labels", label);
	g_autoptr(json_t) labels = issue ? api_call(forge,
						    &(ApiCall){ .method = "POST",
								.path = labels_path,
								.body = body,
								.is_list = true },
						    error)
					 : NULL;

	/* Gitea answers 200 for a label that does not exist. */
	return labels &&
	       (find_named(labels, "name", label) ||
		fail(error, ERROR_INVALID, "the repository has no label %s; make it", label));
}

bool forge_unlabel_issue(Forge *forge, gint64 number, const char *label, GError **error)
{
	g_autofree char *path = issue_path(number);
	g_autoptr(json_t) issue = read_issue(forge, path, error);
	const json_t *found = find_named(json_object_get(issue, "labels"), "name", label);

	if (!found)
		return issue != NULL;

	g_autofree char *which =
		forge->kind == &gitea_kind
			? g_strdup_printf("%" G_GINT64_FORMAT, json_get_int(found, "id"))
			: g_uri_escape_string(json_get_text(found, "name"), NULL, false);
	g_autofree char *label_path = g_strconcat(path, "/labels/", which, NULL);
	g_autoptr(json_t) answer = api_call(
		forge, &(ApiCall){ .method = "DELETE", .path = label_path, .is_list = true },
		error);

	return answer != NULL;
}

/* Takes `fields`. */
static json_t *edit(Forge *forge, gint64 number, json_t *fields, GError **error)
{
	g_autofree char *path = issue_path(number);
	g_autoptr(json_t) body = fields, issue = read_issue(forge, path, error);

	return issue ? api_call(forge, &(ApiCall){ .method = "PATCH", .path = path, .body = body },
				error)
		     : NULL;
}

bool forge_set_issue_state(Forge *forge, gint64 number, const char *state, GError **error)
{
	g_autoptr(json_t) issue = edit(forge, number, json_pack("{s:s}", "state", state), error);

	return issue && (json_says(issue, "state", state) ||
			 fail(error, ERROR_INVALID, "the forge left the issue's state as it was"));
}

bool forge_assign_issue(Forge *forge, gint64 number, const char *login, GError **error)
{
	g_autoptr(json_t) issue =
		edit(forge, number, json_pack("{s:[s]}", "assignees", login), error);

	/* Without the right to assign, a forge drops the field in silence. */
	return issue &&
	       (find_named(json_object_get(issue, "assignees"), "login", login) ||
		fail(error, ERROR_INVALID,
		     "the forge did not assign %s; check their access, and the token's", login));
}
