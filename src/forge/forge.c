#include "base/clock.h"
#include "base/secret.h"
#include "forge/api.h"

enum {
	/* A poll is mostly idle, and a pull request is large. */
	POLL_PAGE = 10,
	FULL_PAGE = 100,
	PAGE_LIMIT = 10000,
	/* A list may show an update after a later one. */
	LIST_LAG = MINUTE,
};

Forge *forge_open(const json_t *link, Store *store, GError **error)
{
	const ForgeKind *kind = json_says(link, "kind", "github") ? &github_kind : &gitea_kind;
	char *token = secret_read(json_get_text(link, "token"), error);

	if (!token)
		return NULL;

	Forge *forge = g_new(Forge, 1);

	*forge = (Forge){ .kind = kind,
			  .link = link,
			  .store = store,
			  .token = g_strstrip(token),
			  .api = kind->api_url(json_get_text(link, "url")) };
	return forge;
}

void forge_free(Forge *forge)
{
	g_free(forge->api);
	g_free(forge->token);
	g_free(forge);
}

static json_t *read_pull(const Forge *forge, const json_t *answer)
{
	const json_t *head = json_object_get(answer, "head"),
		     *base = json_object_get(answer, "base");
	/* Before a merge, GitHub's merge_commit_sha is only a trial. */
	bool is_merged = json_get_text(answer, "merged_at");
	bool is_ours = json_get_int(json_object_get(head, "repo"), "id") ==
		       json_get_int(json_object_get(base, "repo"), "id");
	const char *state = json_says(answer, "state", "closed") ? "closed" : "open";

	return json_pack("{s:I, s:s*, s:s*, s:s, s:s*, s:I, s:s*}", "number",
			 (json_int_t)json_get_int(answer, "number"), "branch",
			 is_ours ? json_get_text(head, forge->kind->branch_key) : NULL, "base",
			 json_get_text(base, "ref"), "state", is_merged ? "merged" : state, "merge",
			 is_merged ? json_get_text(answer, "merge_commit_sha") : NULL, "updated",
			 (json_int_t)api_time(answer, "updated_at"), "url",
			 json_get_text(answer, "html_url"));
}

/* Every page, or with `since` those down to the first entry that was updated before it. */
static json_t *list_pages(Forge *forge, const ApiCall *first, gint64 since, GError **error)
{
	g_autoptr(json_t) all = json_array();
	g_autofree char *query = g_strdup(first->query);

	for (int count = 0; count < PAGE_LIMIT; count++) {
		g_autofree char *next = NULL;
		g_autoptr(json_t) page = api_call(forge,
						  &(ApiCall){ .path = first->path,
							      .query = query,
							      .is_list = true,
							      .etag = count ? NULL : first->etag,
							      .next = &next },
						  error);

		if (!page)
			return NULL;
		/* A tag speaks for the first page alone. */
		if (count && first->etag)
			g_clear_pointer(first->etag, g_free);
		json_each (entry, page) {
			if (since && api_time(entry, "updated_at") < since)
				return g_steal_pointer(&all);
			json_array_append(all, entry);
		}
		if (!next)
			return g_steal_pointer(&all);
		g_free(query);
		query = g_steal_pointer(&next);
	}
	error_set(error, ERROR_FAILED, "the forge's list of %s never ends", first->path + 1);
	return NULL;
}

json_t *forge_list_pulls(Forge *forge, gint64 *since, char **etag, GError **error)
{
	g_autofree char *query =
		g_strdup_printf("state=all&%s&%s=%d", forge->kind->latest_first,
				forge->kind->page_size, *since ? POLL_PAGE : FULL_PAGE);
	g_autoptr(json_t) answers = list_pages(
		forge, &(ApiCall){ .path = "/pulls", .query = query, .etag = etag }, *since, error);
	json_t *pulls = answers ? json_array() : NULL;

	gint64 latest = api_time(json_array_get(answers, 0), "updated_at");

	json_each (answer, answers)
		json_array_append_new(pulls, read_pull(forge, answer));
	/* The date alone will not do: it may be a proxy's. */
	if (latest)
		*since =
			MAX(*since, forge->date ? MIN(latest + 1, forge->date - LIST_LAG) : latest);
	return pulls;
}

json_t *forge_create_pull(Forge *forge, const char *branch, const char *base, const char *title,
			  const char *body, GError **error)
{
	g_autoptr(json_t) fields = json_pack("{s:s, s:s, s:s, s:s}", "head", branch, "base", base,
					     "title", title, "body", body);
	g_autoptr(json_t) answer = api_call(
		forge, &(ApiCall){ .method = "POST", .path = "/pulls", .body = fields }, error);

	return answer ? read_pull(forge, answer) : NULL;
}

json_t *forge_edit_pull(Forge *forge, gint64 number, const json_t *fields, GError **error)
{
	g_autofree char *path = g_strdup_printf("/pulls/%" G_GINT64_FORMAT, number);
	g_autoptr(json_t) answer = api_call(
		forge, &(ApiCall){ .method = "PATCH", .path = path, .body = fields }, error);

	return answer ? read_pull(forge, answer) : NULL;
}

json_t *forge_list_comments(Forge *forge, gint64 number, GError **error)
{
	g_autofree char *path = g_strdup_printf("/issues/%" G_GINT64_FORMAT "/comments", number);
	g_autofree char *query = g_strdup_printf("%s=%d", forge->kind->page_size, FULL_PAGE);
	g_autoptr(json_t) answers =
		list_pages(forge, &(ApiCall){ .path = path, .query = query }, 0, error);
	json_t *comments = answers ? json_array() : NULL;

	json_each (answer, answers)
		json_array_append_new(
			comments, json_pack("{s:s*, s:s*, s:I}", "login",
					    json_get_text(json_object_get(answer, "user"), "login"),
					    "text", json_get_text(answer, "body"), "at",
					    (json_int_t)api_time(answer, "updated_at")));
	return comments;
}

json_t *forge_list_updates(Forge *forge, const char *branch, char **page, GError **error)
{
	return forge->kind->list_updates(forge, branch, page, error);
}

char *forge_login(Forge *forge, GError **error)
{
	g_autoptr(json_t) user =
		api_call(forge, &(ApiCall){ .path = "/user", .at_top = true }, error);

	if (user && !json_get_text(user, "login"))
		error_set(error, ERROR_FAILED, "the forge does not say whose token this is");
	return g_strdup(json_get_text(user, "login"));
}

json_t *forge_describe_repository(Forge *forge, GError **error)
{
	g_autoptr(json_t) answer = api_call(forge, &(ApiCall){ .path = "" }, error);
	g_autoptr(json_t) facts = json_pack(
		"{s:b, s:b}", "private", json_is_true(json_object_get(answer, "private")),
		"can_push",
		json_is_true(json_object_get(json_object_get(answer, "permissions"), "push")));

	return answer && forge->kind->examine_repository(facts, forge, answer, error)
		       ? g_steal_pointer(&facts)
		       : NULL;
}

json_t *forge_describe_branch(Forge *forge, const char *branch, GError **error)
{
	g_autofree char *name = g_uri_escape_string(branch, "/", false);
	g_autofree char *path = g_strconcat("/branches/", name, NULL);
	g_autoptr(json_t) answer = api_call(forge, &(ApiCall){ .path = path }, error);

	return answer ? forge->kind->describe_branch(answer) : NULL;
}
