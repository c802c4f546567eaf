#include "forge/issues.h"

#include "forge/api.h"

/* GitHub may give a label as its name alone. */
static json_t *names_of(const json_t *list, const char *key)
{
	json_t *names = json_array();

	json_each (entry, list)
		json_array_append(names,
				  json_is_string(entry) ? entry : json_object_get(entry, key));
	return names;
}

static json_t *read_issue(const json_t *answer)
{
	return json_pack(
		"{s:I, s:s?, s:s?, s:s?, s:o, s:o, s:s?, s:o, s:o, s:o, s:s?}", "number",
		(json_int_t)json_get_int(answer, "number"), "title", json_get_text(answer, "title"),
		"body", json_get_text(answer, "body"), "state", json_get_text(answer, "state"),
		"labels", names_of(json_object_get(answer, "labels"), "name"), "assignees",
		names_of(json_object_get(answer, "assignees"), "login"), "author",
		json_get_text(json_object_get(answer, "user"), "login"), "created",
		json_time(api_time(answer, "created_at")), "updated",
		json_time(api_time(answer, "updated_at")), "closed",
		json_time(api_time(answer, "closed_at")), "url", json_get_text(answer, "html_url"));
}

json_t *forge_list_issues(Forge *forge, const char *state, char **page, GError **error)
{
	/* By creation, so that an edit during the listing moves nothing between pages. */
	const char *order =
		forge->kind == &github_kind ? "sort=created&direction=desc" : "type=issues";
	g_autofree char *query =
		*page ? g_steal_pointer(page)
		      : g_strdup_printf("state=%s&%s&%s=100", state, order, forge->kind->page_size);
	g_autoptr(json_t) answers = api_call(
		forge,
		&(ApiCall){ .path = "/issues", .query = query, .next = page, .is_list = true },
		error);
	g_autoptr(json_t) issues = answers ? json_array() : NULL;

	json_each (answer, answers) {
		if (json_get_int(answer, "number") <= 0) {
			error_set(error, ERROR_FAILED,
				  "the answer is no list of issues; check url: and forge:");
			return NULL;
		}
		if (!json_is_object(json_object_get(answer, "pull_request")))
			json_array_append_new(issues, read_issue(answer));
	}
	return g_steal_pointer(&issues);
}
