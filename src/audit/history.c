#include "audit/history.h"

#include "trust/advance.h"
#include "trust/approvals.h"
#include "trust/holds.h"
#include "trust/updates.h"

bool history_holds(const json_t *step, const char *path)
{
	json_each (each, json_object_get(step, "held"))
		if (g_strcmp0(json_string_value(each), path) == 0)
			return true;
	return false;
}

static json_t *index_verdicts(git_oid *vouched, const Office *office, GError **error)
{
	g_autoptr(json_t) entries = approvals_read(office->repo, office->space, error);
	json_t *by_after = entries ? json_object() : NULL;

	json_each (entry, entries) {
		if (json_get_text(entry, "vouched"))
			*vouched = update_id(entry, "vouched");
		if (json_get_text(entry, "after") && json_get_text(entry, "proof"))
			json_object_set(by_after, json_get_text(entry, "after"), entry);
	}
	return by_after;
}

static void take_verdict(json_t *step, const json_t *verdict)
{
	const char *person = json_get_text(verdict, "person");

	json_set_text(step, "by", person ? person : json_get_text(verdict, "login"));
	json_set_text(step, "proof", json_get_text(verdict, "proof"));
	json_object_set(step, "held", json_object_get(verdict, "held"));
	json_object_set(step, "accepted", json_object_get(verdict, "accepted"));
	if (json_get_int(verdict, "at"))
		json_set_int(step, "at", json_get_int(verdict, "at"));
}

/* Git's committer is only a claim, and after a fast-forward it is Reeve itself. */
static json_t *claim_of(const git_commit *commit)
{
	const git_signature *committer = git_commit_committer(commit);
	git_oid parent =
		git_commit_parentcount(commit) ? *git_commit_parent_id(commit, 0) : (git_oid){ 0 };
	json_t *step = json_pack("{s:s, s:s, s:I, s:s}", "before", HEX(&parent), "after",
				 HEX(git_commit_id(commit)), "at",
				 (json_int_t)git_commit_time(commit), "proof", "branch");

	if (!g_str_has_suffix(committer->email, "@" REPO_BOT_DOMAIN))
		json_set_text(step, "by", committer->name);
	return step;
}

/* Newest first. A verdict says where the branch stood before, which after a `git pull` is not the
 * first parent. */
static json_t *walk_back(const Snapshot *snapshot, const json_t *verdicts, GError **error)
{
	git_repository *repo = snapshot->office->repo;
	g_autoptr(json_t) steps = json_array();

	for (git_oid at = snapshot->tip; !git_oid_is_zero(&at);) {
		g_autoptr(git_commit) commit = repo_commit(repo, &at, error);
		const json_t *verdict = json_object_get(verdicts, HEX(&at));
		git_oid before = update_id(verdict, "before");

		if (!commit)
			return NULL;

		json_t *step = claim_of(commit);

		json_array_append_new(steps, step);
		if (verdict)
			take_verdict(step, verdict);
		if (verdict && !git_oid_equal(&before, &at) && repo_contains(repo, &at, &before))
			json_set_text(step, "before", HEX(&before));
		at = update_id(step, "before");
	}
	return g_steal_pointer(&steps);
}

static bool needs_proof(const Snapshot *snapshot, const json_t *step)
{
	git_oid id = update_id(step, "after");
	g_autoptr(git_tree) tree = tree_open(snapshot->office->repo, &id, NULL);
	g_autoptr(Rules) rules = tree ? rules_load(&(Files){ .tree = tree }) : NULL;

	return !rules || rules->problems->len || rules->approval != APPROVAL_BRANCH ||
	       history_holds(step, RULES_PATH);
}

/* The newest commits may be ones that the host has not judged yet. */
static void mark_unjudged(const Snapshot *snapshot, json_t *backwards, const git_oid *vouched)
{
	size_t count = 0;

	for (; json_says(json_array_get(backwards, count), "proof", "branch"); count++) {
		git_oid id = update_id(json_array_get(backwards, count), "after");

		if (repo_contains(snapshot->office->repo, vouched, &id))
			break;
	}
	if (count == json_array_size(backwards) ||
	    !needs_proof(snapshot, json_array_get(backwards, count)))
		return;
	while (count-- > 0)
		json_set_text(json_array_get(backwards, count), "proof", PROOF_AWAITED);
}

/* Under `approval: branch` the host publishes no verdict, since git alone gives it. */
static bool judge_here(json_t *step, Office *scratch, json_t **candidates, GError **error)
{
	git_oid before = update_id(step, "before"), after = update_id(step, "after");
	g_autoptr(json_t) accepted = json_array(), paths = json_array();

	if (!advance_unproven(accepted, scratch, &before, &after, candidates, error))
		return false;

	g_autoptr(json_t) holds = holds_load(scratch->store, error);
	g_autoptr(git_tree) tree = holds ? tree_open(scratch->repo, &after, error) : NULL;
	g_autoptr(json_t) held = tree ? holds_in(holds, tree, error) : NULL;
	const char *path;
	json_t *hold;

	json_object_foreach (held, path, hold)
		json_array_append_new(paths, json_text(path));
	json_object_set(step, "held", paths);
	json_object_set(step, "accepted", accepted);
	return held != NULL;
}

json_t *history_read(const Snapshot *snapshot, gint64 until, GError **error)
{
	git_oid vouched = { 0 };
	g_autoptr(json_t) verdicts = index_verdicts(&vouched, snapshot->office, error);
	g_autoptr(json_t) backwards = verdicts ? walk_back(snapshot, verdicts, error) : NULL;
	g_autoptr(Store) store = backwards ? store_open(NULL, error) : NULL;
	g_autoptr(json_t) steps = json_array(), candidates = NULL;
	Office scratch = { .repo = snapshot->office->repo, .store = store };
	size_t later = 0;

	if (!store)
		return NULL;
	mark_unjudged(snapshot, backwards, &vouched);
	while (later < json_array_size(backwards) &&
	       json_get_int(json_array_get(backwards, later), "at") > until)
		later++;
	for (size_t i = json_array_size(backwards); i-- > later;) {
		json_t *step = json_array_get(backwards, i);

		if (json_says(step, "proof", "branch") &&
		    !judge_here(step, &scratch, &candidates, error))
			return NULL;
		json_array_append(steps, step);
	}
	return g_steal_pointer(&steps);
}
