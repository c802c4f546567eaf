#include "trust/updates.h"

Store *updates_open(const Office *office, GError **error)
{
	g_autofree char *folder = host_path(office->host, "updates", NULL);

	return store_open(folder, error);
}

git_oid update_id(const json_t *update, const char *key)
{
	return repo_parse_id(json_get_text(update, key));
}

bool updates_put(Store *updates, const json_t *update, GError **error)
{
	g_autofree char *text = json_line(update);

	return store_set(updates, json_get_text(update, "after"), text, error);
}

json_t *updates_trace(git_oid *missing, Store *updates, git_repository *repo, const git_oid *judged,
		      const git_oid *tip, GError **error)
{
	g_autoptr(json_t) chain = json_array();
	/* A rewritten branch may have taken it away. */
	g_autoptr(git_commit) known = repo_commit(repo, judged, NULL);

	*missing = (git_oid){ 0 };
	for (git_oid at = *tip; !(known && repo_contains(repo, judged, &at));) {
		g_autofree char *text = NULL;

		if (!store_get(&text, updates, HEX(&at), error))
			return NULL;

		json_t *update = text ? json_parse(text, strlen(text), "an update", NULL) : NULL;
		git_oid before = update_id(update, "before");

		if (!update) {
			*missing = at;
			break;
		}
		json_array_insert_new(chain, 0, update);
		/* A forced push may carry anyone's commits, so it vouches for none. */
		if (git_oid_equal(&before, &at) || !repo_contains(repo, &at, &before)) {
			json_object_del(update, "login");
			break;
		}
		at = before;
	}
	return g_steal_pointer(&chain);
}

json_t *updates_by_commit(git_repository *repo, const git_oid *judged, const git_oid *tip,
			  GError **error)
{
	g_autoptr(GArray) ids = repo_commits_since(repo, tip, judged, error);
	g_autoptr(json_t) backwards = json_array();
	git_oid at = *tip;

	/* Parents come first in `ids`, so one pass from its end meets each first parent in turn. */
	for (guint i = ids ? ids->len : 0; i-- > 0;) {
		if (!git_oid_equal(&g_array_index(ids, git_oid, i), &at))
			continue;

		g_autoptr(git_commit) commit = repo_commit(repo, &at, error);

		if (!commit)
			return NULL;
		at = git_commit_parentcount(commit) ? *git_commit_parent_id(commit, 0)
						    : (git_oid){ 0 };
		json_array_append_new(backwards,
				      json_pack("{s:s, s:s, s:I}", "before", HEX(&at), "after",
						HEX(git_commit_id(commit)), "at",
						(json_int_t)git_commit_time(commit)));
	}

	json_t *steps = ids ? json_array() : NULL;

	for (size_t i = json_array_size(backwards); i-- > 0;)
		json_array_append(steps, json_array_get(backwards, i));
	return steps;
}
