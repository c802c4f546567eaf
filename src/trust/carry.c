#include "trust/carry.h"

#include "base/process.h"
#include "office/field.h"
#include "office/switch.h"
#include "repo/branch.h"
#include "trust/approvals.h"
#include "trust/holds.h"
#include "trust/proof.h"

static bool adopt_fetched(git_repository *repo, const char *prefix, GError **error)
{
	g_autoptr(GHashTable) fetched = branch_list(repo, BRANCH_FETCHED, prefix, error);
	GHashTableIter branches;
	void *name, *head;
	git_oid tip;

	if (!fetched)
		return false;
	g_hash_table_iter_init(&branches, fetched);
	while (g_hash_table_iter_next(&branches, &name, &head))
		if (!branch_tip(&tip, repo, BRANCH_LOCAL, name, error) ||
		    (git_oid_is_zero(&tip) && !branch_move(repo, name, &tip, head, error)))
			return false;
	return true;
}

static bool copy_branches(const char *from, git_repository *to, GError **error)
{
	g_auto(GStrv) env = process_git_environment();
	const char *const *argv =
		WORDS("git", "--git-dir", git_repository_path(to), "fetch", "-q", "--prune",
		      "--no-tags", "--no-write-fetch-head", "--no-auto-gc", from,
		      "+" BRANCH_LOCAL "proposal/*:" BRANCH_LOCAL "proposal/*",
		      "+" BRANCH_LOCAL "reeve/*:" BRANCH_LOCAL "reeve/*");
	g_autofree char *output =
		process_capture(&(Spawn){ .argv = argv, .env = (const char **)env }, NULL, error);

	return output || fail_prefix(error, "cannot carry Reeve's branches over: ");
}

bool carry_branches(Office *office, const Host *former, GError **error)
{
	g_autofree char *mirror = host_mirror_path(office->host);

	if (!former)
		return office->link || (adopt_fetched(office->repo, "proposal/", error) &&
					adopt_fetched(office->repo, "reeve/", error));
	if (!office->link)
		return copy_branches(mirror, office->home, error);
	return former->link ||
	       copy_branches(git_repository_path(office->home), office->repo, error);
}

/* The last host may have been gone by then, so its record would not say. */
static bool was_accepted(const Office *office, const json_t *entries, const json_t *hold)
{
	git_oid judged = repo_parse_id(
		json_get_text(json_array_get(entries, json_array_size(entries) - 2), "after"));
	g_autoptr(GArray) ids =
		repo_commits_since(office->home, &office->host->since, &judged, NULL);
	g_autofree char *pair =
		g_strjoin(" ", json_get_text(hold, "blob"), json_get_text(hold, "path"), NULL);

	for (guint i = 0; ids && i < ids->len; i++) {
		g_autoptr(git_commit) commit =
			repo_commit(office->home, &g_array_index(ids, git_oid, i), NULL);
		g_auto(GStrv) accepted = commit ? repo_trailers(commit, TRAILER_ACCEPT) : NULL;

		if (accepted && g_strv_contains((const char **)accepted, pair))
			return true;
	}
	return false;
}

/* To be without an item or a switch takes authority away. To be without any other file may give
 * some. */
static bool is_safe_to_lack(const char *path)
{
	return g_str_has_prefix(path, "outbox/") ||
	       (g_str_has_prefix(path, "arm/") && !g_str_has_suffix(path, PAUSED_SUFFIX));
}

bool carry_holds(Office *office, GError **error)
{
	g_autoptr(json_t) entries = approvals_read(office->repo, BRANCH_FETCHED, error);
	g_autoptr(git_tree) tree =
		entries ? tree_open(office->home, &office->host->since, error) : NULL;
	g_autoptr(json_t) carried = json_array();

	if (!tree || json_array_size(office->host->holds))
		return tree != NULL;
	json_each (hold, json_object_get(json_array_get(entries, json_array_size(entries) - 1),
					 "holds")) {
		Change change = { .path = (char *)json_get_text(hold, "path") };

		if (!change.path || !tree_find(&change.new, tree, change.path, NULL) ||
		    !json_says(hold, "blob", HEX(&change.new.id)) ||
		    was_accepted(office, entries, hold))
			continue;
		if (!is_safe_to_lack(change.path))
			return fail(error, ERROR_INVALID,
				    "the last host was holding %s, and trusting this commit would "
				    "put it in force; "
				    "restore it, or read it and run: reeve accept %s",
				    change.path, change.path);
		json_array_append_new(carried, hold_new(&change, "the last host was holding it"));
	}
	json_decref(office->host->holds);
	office->host->holds = json_incref(carried);
	return host_save(office->host, office->home, error) &&
	       holds_restore(office->store, carried, error);
}
