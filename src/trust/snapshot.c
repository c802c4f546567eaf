#include "trust/snapshot.h"

#include "repo/branch.h"
#include "trust/proof.h"

static bool undo_held(Snapshot *snapshot, GError **error)
{
	git_repository *repo = snapshot->office->repo;
	g_autoptr(GPtrArray) changes = changes_new();
	const char *path;
	json_t *hold;
	git_oid id;

	json_object_foreach (snapshot->held, path, hold) {
		Entry old = { .id = repo_parse_id(json_get_text(hold, "old_blob")),
			      .mode = (git_filemode_t)json_get_int(hold, "old_mode") };

		if (!g_str_has_prefix(path, "outbox/"))
			changes_add(changes, path, NULL, &old);
	}
	if (!changes->len)
		return true;
	if (!tree_apply(&id, repo, snapshot->tree, changes, error))
		return false;
	git_tree_free(snapshot->tree);
	snapshot->tree = tree_open(repo, &id, error);
	return snapshot->tree != NULL;
}

static bool read_tip(Snapshot *snapshot, GError **error)
{
	Office *office = snapshot->office;

	if (!branch_tip(&snapshot->tip, office->repo, office->trusted_space, office->branch, error))
		return false;
	if (git_oid_is_zero(&snapshot->tip))
		return fail(error, ERROR_INVALID,
			    "the trusted branch %s does not exist; restore it, or name another in "
			    "%s and run: reeve trust",
			    office->branch, RULES_PATH);

	g_autoptr(git_commit) commit = repo_commit(office->repo, &snapshot->tip, error);

	if (!commit)
		return false;
	snapshot->committed = git_commit_time(commit);
	snapshot->tree = tree_open(office->repo, git_commit_tree_id(commit), error);
	return snapshot->tree != NULL;
}

Snapshot *snapshot_take(Office *office, GError **error)
{
	g_autoptr(Snapshot) snapshot = g_new0(Snapshot, 1);

	snapshot->office = office;
	if (!read_tip(snapshot, error))
		return NULL;
	snapshot->held = proof_held(office, &snapshot->tip, snapshot->tree, error);
	if (!snapshot->held || !undo_held(snapshot, error))
		return NULL;

	Rules *rules = snapshot->rules = rules_load(&(Files){ .tree = snapshot->tree });

	if (!rules->problems->len && !g_str_equal(rules->branch, office->branch))
		problems_add(
			rules->problems, RULES_PATH, 1,
			"the rules name the branch %s, but %s is the trusted one; mend the rule, "
			"or run: reeve trust",
			rules->branch, office->branch);
	return g_steal_pointer(&snapshot);
}

void snapshot_free(Snapshot *snapshot)
{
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
