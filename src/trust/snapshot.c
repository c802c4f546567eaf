#include "trust/snapshot.h"

#include "repo/branch.h"
#include "trust/proof.h"

enum {
	RACES = 100,
};

static bool read_tip(Snapshot *snapshot, GError **error)
{
	Office *office = snapshot->office;

	if (!branch_tip(&snapshot->tip, office->repo, office->trusted_space, office->branch, error))
		return false;
	if (git_oid_is_zero(&snapshot->tip) && office->host && office->link)
		return fail(error, ERROR_INVALID,
			    "the remote's %s has not been fetched yet; run: reeve tick",
			    office->branch);
	if (git_oid_is_zero(&snapshot->tip))
		return fail(error, ERROR_INVALID,
			    "the trusted branch %s does not exist; restore it, or name another in "
			    "%s and run: reeve trust",
			    office->branch, RULES_PATH);

	g_autoptr(git_commit) commit = repo_commit(office->repo, &snapshot->tip, error);

	if (!commit)
		return false;
	snapshot->committed = git_commit_time(commit);
	return true;
}

/* A host's branch and link are fixed by `reeve trust`, so that no commit can redirect its token. */
static void check_against_host(const Snapshot *snapshot)
{
	const Office *office = snapshot->office;
	const json_t *rewritten = json_object_get(snapshot->held, HELD_ALL);
	Rules *rules = snapshot->rules;

	if (rewritten)
		problems_add(rules->problems, RULES_PATH, 1, "%s", json_get_text(rewritten, "why"));
	if (rules->problems->len)
		return;
	if (!g_str_equal(rules->branch, office->branch))
		problems_add(
			rules->problems, RULES_PATH, 1,
			"the rules name the branch %s, but %s is the trusted one; mend the rule, "
			"or run: reeve trust",
			rules->branch, office->branch);
	else if (office->host && rules->link != office->link &&
		 !json_equal(rules->link, office->link))
		problems_add(rules->problems, RULES_PATH, 1,
			     "forge: or remote: has changed since this host was trusted; with that "
			     "commit "
			     "checked out on the host and pushed, run there: reeve trust");
}

/* If the branch moves meanwhile, the holds may be those of another commit. */
static bool read_tip_and_holds(Snapshot *snapshot, GError **error)
{
	for (int tries = 0; tries < RACES; tries++) {
		g_clear_pointer(&snapshot->held, json_decref);
		snapshot->held = read_tip(snapshot, error)
					 ? proof_held(snapshot->office, &snapshot->tip, error)
					 : NULL;
		if (!snapshot->held || snapshot_is_current(snapshot))
			return snapshot->held != NULL;
	}
	return fail(error, ERROR_BUSY, "the trusted branch keeps moving; try again");
}

Snapshot *snapshot_take(Office *office, GError **error)
{
	g_autoptr(Snapshot) snapshot = g_new0(Snapshot, 1);

	snapshot->office = office;
	if (!read_tip_and_holds(snapshot, error))
		return NULL;

	const json_t *rewritten = json_object_get(snapshot->held, HELD_ALL);
	git_oid commit = rewritten ? hold_replaced(rewritten).id : snapshot->tip;
	g_autoptr(git_tree) tree = tree_open(office->repo, &commit, error);

	snapshot->tree = tree ? holds_undo(tree, snapshot->held, error) : NULL;
	if (!snapshot->tree)
		return NULL;
	snapshot->rules = rules_load(&(Files){ .tree = snapshot->tree });
	check_against_host(snapshot);
	return g_steal_pointer(&snapshot);
}

void snapshot_free(Snapshot *snapshot)
{
	if (!snapshot->borrows_rules)
		g_clear_pointer(&snapshot->rules, rules_free);
	json_decref(snapshot->held);
	git_tree_free(snapshot->tree);
	g_free(snapshot);
}

bool snapshot_is_current(const Snapshot *snapshot)
{
	git_oid tip;

	return branch_tip(&tip, snapshot->office->repo, snapshot->office->trusted_space,
			  snapshot->office->branch, NULL) &&
	       git_oid_equal(&tip, &snapshot->tip);
}
