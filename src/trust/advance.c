#include "trust/advance.h"

#include "trust/authority.h"
#include "trust/proof.h"
#include "trust/slip.h"
#include "trust/updates.h"
#include "trust/verdict.h"

typedef struct {
	Office *office;
	json_t *authority;
	json_t **candidates; /* for slip_judge */
	git_oid *judged;
	const git_oid *tip;
} Progress;

static json_t *list_updates(const Progress *progress, bool need_all, GError **error)
{
	Office *office = progress->office;
	git_oid missing;

	if (authority_approval(progress->authority) != APPROVAL_FORGE)
		return updates_by_commit(office->repo, progress->judged, progress->tip, error);

	g_autoptr(Store) known = updates_open(office, error);
	json_t *chain = known ? updates_trace(&missing, known, office->repo, progress->judged,
					      progress->tip, error)
			      : NULL;

	if (chain && need_all && !git_oid_is_zero(&missing))
		json_array_clear(chain);
	return chain;
}

static bool changes_authority(const char *path, bool is_folder, const void *unused G_GNUC_UNUSED)
{
	if (is_folder)
		return g_str_equal(path, "policies") || g_str_equal(path, "agents");
	return g_str_equal(path, RULES_PATH) || g_str_has_prefix(path, "agents/");
}

/* An accepted hold changes the rules without changing a file, hence `anyway`. */
static bool reach(Progress *progress, const git_oid *commit, bool anyway, GError **error)
{
	Office *office = progress->office;
	g_autoptr(git_tree) before = tree_open(office->repo, progress->judged, NULL);
	g_autoptr(git_tree) after = tree_open(office->repo, commit, error);
	g_autoptr(GPtrArray) changes =
		after ? tree_compare(before, after, changes_authority, NULL, error) : NULL;

	*progress->judged = *commit;
	if (!changes || (!changes->len && !anyway && before &&
			 !git_oid_equal(git_tree_id(before), git_tree_id(after))))
		return changes != NULL;

	g_autoptr(json_t) holds = holds_load(office->store, error);
	g_autoptr(json_t) held = holds_in(holds, after, error);
	g_autoptr(git_tree) accepted = held ? holds_undo(after, held, error) : NULL;

	return accepted && authority_renew(progress->authority, office, accepted, error);
}

static bool obey_trailers(json_t *obeyed, Office *office, const git_oid *id, GError **error)
{
	g_autoptr(git_commit) commit = repo_commit(office->repo, id, error);

	if (!commit || git_commit_parentcount(commit) > 1 || proof_is_from_agent(commit))
		return commit != NULL;

	g_auto(GStrv) accepted = repo_trailers(commit, TRAILER_ACCEPT);
	g_auto(GStrv) retired = repo_trailers(commit, TRAILER_RETIRE);

	for (char **name = retired; *name; name++)
		if (!proof_retire(office->store, *name, id, error))
			return false;
	for (char **pair = accepted; *pair; pair++) {
		json_array_append_new(obeyed, json_text(*pair));
		if (!holds_lift(office->store, *pair, error))
			return false;
	}
	return true;
}

bool advance_unproven(json_t *accepted, Office *office, const git_oid *before, const git_oid *after,
		      json_t **candidates, GError **error)
{
	g_autoptr(GArray) ids = repo_commits_since(office->repo, after, before, error);

	for (guint i = 0; ids && i < ids->len; i++)
		if (!slip_judge(office, &g_array_index(ids, git_oid, i), candidates, error) ||
		    !obey_trailers(accepted, office, &g_array_index(ids, git_oid, i), error))
			return false;
	return ids != NULL;
}

/* An update that nobody is known to have made may be several, and one of them a removal. */
static json_t *split_nameless(const Progress *progress, GError **error)
{
	g_autoptr(json_t) updates = list_updates(progress, true, error);
	git_oid after = update_id(json_array_get(updates, 0), "after");

	if (authority_approval(progress->authority) != APPROVAL_FORGE ||
	    !json_array_size(updates) || json_get_text(json_array_get(updates, 0), "login"))
		return g_steal_pointer(&updates);

	json_t *steps = updates_by_commit(progress->office->repo, progress->judged, &after, error);

	json_each (step, steps)
		json_set_int(step, "at", json_get_int(json_array_get(updates, 0), "at"));
	json_array_remove(updates, 0);
	json_array_extend(steps, updates);
	return steps;
}

/* Ends early when an update changes the kind of proof. */
static bool pass_updates(Progress *progress, GError **error)
{
	Approval approval = authority_approval(progress->authority);
	g_autoptr(json_t) updates = split_nameless(progress, error);

	for (size_t i = 0;
	     i < json_array_size(updates) && approval == authority_approval(progress->authority);
	     i++) {
		json_t *update = json_array_get(updates, i);
		git_oid after = update_id(update, "after");

		/* A step along a side that began before the judged commit is part of its merge. */
		if (approval != APPROVAL_BRANCH &&
		    !repo_contains(progress->office->repo, &after, progress->judged))
			continue;
		json_set_text(update, "before", HEX(progress->judged));
		if (!(approval == APPROVAL_BRANCH
			      ? advance_unproven(NULL, progress->office, progress->judged, &after,
						 progress->candidates, error)
			      : verdict_pass(progress->office, progress->authority, update,
					     error)) ||
		    !reach(progress, &after, false, error))
			return false;
	}
	if (updates && approval == APPROVAL_BRANCH && !json_array_size(updates))
		return reach(progress, progress->tip, false, error);
	return updates != NULL;
}

static bool pass_rewrite(Progress *progress, GError **error)
{
	g_autoptr(json_t) updates = list_updates(progress, false, error);

	if (!json_object_get(progress->authority, "spent"))
		json_object_set_new(progress->authority, "spent", json_object());

	json_t *spent = json_object_get(progress->authority, "spent");

	json_each (update, updates) {
		git_oid after = update_id(update, "after");
		bool accepts;

		/* Else anyone could force the branch back to a history that was accepted once. */
		if (json_object_get(spent, HEX(&after)))
			continue;
		if (!verdict_accepts_all(&accepts, progress->office, progress->authority, update,
					 error))
			return false;
		if (!accepts)
			continue;
		json_set_text(spent, HEX(&after), NULL);
		return reach(progress, &after, true, error);
	}
	return updates != NULL;
}

bool advance(git_oid *judged, Office *office, const git_oid *tip, GError **error)
{
	g_autoptr(json_t) authority = authority_load(office, error);
	g_autoptr(json_t) candidates = NULL;
	Progress progress = { .office = office,
			      .candidates = &candidates,
			      .authority = authority,
			      .judged = judged,
			      .tip = tip };

	while (authority && !git_oid_equal(judged, tip)) {
		git_oid start = *judged;
		bool is_rewritten = authority_approval(authority) != APPROVAL_BRANCH &&
				    !repo_contains(office->repo, tip, judged);

		if (!(is_rewritten ? pass_rewrite : pass_updates)(&progress, error))
			return false;
		if (git_oid_equal(&start, judged))
			break;
	}
	return authority != NULL;
}
