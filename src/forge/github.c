#include "forge/api.h"

static char *api_url(const char *url)
{
	return g_str_equal(url, "https://github.com") ? g_strdup("https://api.github.com")
						      : g_strconcat(url, "/api/v3", NULL);
}

static json_t *list_updates(Forge *forge, const char *branch, char **page, GError **error)
{
	g_autofree char *ref = g_strconcat("refs/heads/", branch, NULL);
	g_autofree char *escaped = g_uri_escape_string(ref, NULL, false);
	g_autofree char *query =
		*page ? g_steal_pointer(page) : g_strconcat("per_page=100&ref=", escaped, NULL);
	g_autoptr(json_t) activities = api_call(
		forge,
		&(ApiCall){ .path = "/activity", .query = query, .next = page, .is_list = true },
		error);
	json_t *updates = activities ? json_array() : NULL;

	json_each (activity, activities) {
		/* A merge queue acts for whoever queued it, and the forge does not say who that
		 * was. */
		const json_t *actor = json_says(activity, "activity_type", "merge_queue_merge")
					      ? NULL
					      : json_object_get(activity, "actor");

		if (json_says(activity, "ref", ref))
			json_array_append_new(
				updates,
				json_pack("{s:s*, s:s*, s:s*, s:I, s:b}", "before",
					  json_get_text(activity, "before"), "after",
					  json_get_text(activity, "after"), "login",
					  json_get_text(actor, "login"), "at",
					  (json_int_t)api_time(activity, "timestamp"), "by_pull",
					  json_says(activity, "activity_type", "pr_merge")));
	}
	return updates;
}

static bool examine_repository(json_t *facts, Forge *forge G_GNUC_UNUSED, const json_t *answer,
			       GError **error G_GNUC_UNUSED)
{
	json_object_set_new(
		facts, "of_organisation",
		json_boolean(json_says(json_object_get(answer, "owner"), "type", "Organization")));
	return true;
}

static json_t *describe_branch(const json_t *answer)
{
	return json_pack("{s:b, s:n}", "protected",
			 json_is_true(json_object_get(answer, "protected")), "bot_can_move");
}

const ForgeKind github_kind = {
	.api_url = api_url,
	.scheme = "Bearer",
	.headers = (const char *const[]){ "Accept: application/vnd.github+json",
					  "X-GitHub-Api-Version: 2022-11-28", NULL },
	.page_size = "per_page",
	.latest_first = "sort=updated&direction=desc",
	.branch_key = "ref",
	.write_gap_us = G_USEC_PER_SEC,
	.list_updates = list_updates,
	.examine_repository = examine_repository,
	.describe_branch = describe_branch,
};
