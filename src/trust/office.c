#include "trust/office.h"

#include "office/rules.h"
#include "repo/branch.h"

bool office_check_rules(git_repository *repo, const char *branch, GError **error)
{
	git_oid tip;

	if (!branch_tip(&tip, repo, BRANCH_LOCAL, branch, error))
		return false;

	g_autoptr(git_tree) tree = git_oid_is_zero(&tip) ? NULL : tree_open(repo, &tip, NULL);

	return (tree && files_kind(&(Files){ .tree = tree }, RULES_PATH) != PATH_ABSENT) ||
	       fail(error, ERROR_INVALID,
		    "the branch %s has no " RULES_PATH
		    "; commit one, or make an office with: reeve init",
		    branch);
}

char *office_named_branch(git_repository *repo, GError **error)
{
	git_oid head;

	if (git_reference_name_to_id(&head, repo, "HEAD") < 0)
		return g_strdup("main");

	g_autoptr(git_tree) tree = tree_open(repo, &head, error);
	g_autoptr(Rules) rules = tree ? rules_load(&(Files){ .tree = tree }) : NULL;
	g_autoptr(git_reference) current = NULL;

	/* Broken rules may name no branch, and must not keep a clone from disarming. */
	if (rules && rules->problems->len && !office_check_rules(repo, rules->branch, NULL) &&
	    git_repository_head(&current, repo) == 0 && git_reference_is_branch(current) &&
	    !branch_is_reeves(git_reference_shorthand(current)))
		return g_strdup(git_reference_shorthand(current));
	return rules ? g_strdup(rules->branch) : NULL;
}

Office *office_open(const char *path, GError **error)
{
	g_autoptr(Office) office = g_new0(Office, 1);
	git_oid ledger;

	office->repo = repo_open(path, error);
	if (!office->repo || !host_find(&office->host, office->repo, error))
		return NULL;
	office->space = office->trusted_space = BRANCH_LOCAL;
	if (office->host) {
		office->branch = g_strdup(office->host->branch);
		office->store = store_open(office->host->state, &office->store_error);
	} else {
		office->branch = office_named_branch(office->repo, error);
		if (!office->branch ||
		    !branch_tip(&ledger, office->repo, BRANCH_FETCHED, "reeve/ledger", error))
			return NULL;
		if (!git_oid_is_zero(&ledger))
			office->space = BRANCH_FETCHED;
	}
	if (!office->store)
		office->store = store_open(NULL, error);
	return office->store ? g_steal_pointer(&office) : NULL;
}

void office_free(Office *office)
{
	g_clear_pointer(&office->store, store_free);
	g_clear_pointer(&office->host, host_free);
	g_clear_error(&office->store_error);
	git_repository_free(office->repo);
	g_free(office->branch);
	g_free(office);
}

bool office_require_host(const Office *office, GError **error)
{
	if (!office->host)
		return fail(error, ERROR_INVALID,
			    "this machine does not host the office; read its rules, then run: "
			    "reeve trust");
	return !office->store_error ||
	       fail(error, ERROR_FAILED, "%s", office->store_error->message);
}

const char *office_folder(const Office *office)
{
	const char *work = git_repository_workdir(office->repo);

	return work ? work : git_repository_path(office->repo);
}
