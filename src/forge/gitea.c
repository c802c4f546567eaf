#include "forge/api.h"

static char *api_url(const char *url)
{
	return g_strconcat(url, "/api/v1", NULL);
}

/* The feed names the account behind every push, merge and web edit. A pull request's merged_by
 * will not do: with manual merges detected, it comes from a commit's author. */
static json_t *read_update(const json_t *action)
{
	const char *content = json_get_text(action, "content");
	g_autoptr(json_t) push =
		content ? json_parse(content, strlen(content), "a push", NULL) : NULL;
	const char *range = json_get_text(push, "CompareURL");
	const char *start = range ? strrchr(range, '/') : NULL;
	g_autofree char *before = start ? g_strndup(start + 1, strcspn(start + 1, ".")) : NULL;

	return json_pack("{s:s*, s:s*, s:s*, s:I}", "before", before, "after",
			 json_get_text(json_object_get(push, "HeadCommit"), "Sha1"), "login",
			 json_get_text(json_object_get(action, "act_user"), "login"), "at",
			 (json_int_t)api_time(action, "created"));
}

/* The feed has no Link header, so pages are counted until one is empty. */
static json_t *list_updates(Forge *forge, const char *branch, char **page, GError **error)
{
	g_autofree char *ref = g_strconcat("refs/heads/", branch, NULL);
	g_autofree char *number = *page ? g_steal_pointer(page) : g_strdup("1");
	g_autofree char *query = g_strconcat("limit=50&page=", number, NULL);
	g_autoptr(json_t) actions = api_call(
		forge, &(ApiCall){ .path = "/activities/feeds", .query = query, .is_list = true },
		error);
	json_t *updates = actions ? json_array() : NULL;

	json_each (action, actions)
		if (json_says(action, "op_type", "commit_repo") &&
		    json_says(action, "ref_name", ref))
			json_array_append_new(updates, read_update(action));
	if (json_array_size(actions))
		*page = g_strdup_printf("%" G_GINT64_FORMAT, g_ascii_strtoll(number, NULL, 10) + 1);
	return updates;
}

/* Only an organisation's repository has teams. Comments need a scope of their own. */
static bool examine_repository(json_t *facts, Forge *forge, const json_t *answer G_GNUC_UNUSED,
			       GError **error)
{
	g_autoptr(GError) local = NULL;
	g_autoptr(json_t) teams =
		api_call(forge, &(ApiCall){ .path = "/teams", .is_list = true }, NULL);
	g_autoptr(json_t) comments = api_call(
		forge,
		&(ApiCall){ .path = "/issues/comments", .query = "limit=1", .is_list = true },
		&local);

	json_object_set_new(facts, "of_organisation", json_boolean(teams));
	return comments || error_is(local, ERROR_NOT_FOUND) || fail_with(error, &local);
}

static json_t *describe_branch(const json_t *answer)
{
	return json_pack("{s:b, s:b}", "protected",
			 json_is_true(json_object_get(answer, "protected")), "bot_can_move",
			 json_is_true(json_object_get(answer, "user_can_push")) ||
				 json_is_true(json_object_get(answer, "user_can_merge")));
}

const ForgeKind gitea_kind = {
	.api_url = api_url,
	.scheme = "token",
	.headers = (const char *const[]){ "Accept: application/json", NULL },
	.page_size = "limit",
	.latest_first = "sort=recentupdate",
	/* Once its branch is deleted, `ref` becomes refs/pull/N/head. */
	.branch_key = "label",
	.list_updates = list_updates,
	.examine_repository = examine_repository,
	.describe_branch = describe_branch,
};
