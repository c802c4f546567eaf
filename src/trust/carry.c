#include "trust/carry.h"

#include "base/process.h"
#include "office/field.h"
#include "repo/branch.h"
#include "trust/approvals.h"
#include "trust/holds.h"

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

bool carry_holds(Office *office, GError **error)
{
	g_autoptr(json_t) entries = approvals_read(office->repo, BRANCH_FETCHED, error);
	json_t *holds =
		json_object_get(json_array_get(entries, json_array_size(entries) - 1), "holds");

	if (!json_array_size(holds) || json_array_size(office->host->holds))
		return entries != NULL;
	json_decref(office->host->holds);
	office->host->holds = json_incref(holds);
	return host_save(office->host, office->home, error) &&
	       holds_restore(office->store, holds, error);
}
