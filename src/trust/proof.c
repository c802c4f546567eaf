#include "trust/proof.h"

#include "repo/branch.h"
#include "trust/advance.h"
#include "trust/authority.h"
#include "trust/checkpoint.h"
#include "trust/updates.h"
#include "trust/verdict.h"

#include <string.h>

#define JUDGED_KEY "proof-judged"

bool proof_is_from_agent(const git_commit *commit)
{
	return g_str_has_suffix(git_commit_author(commit)->email, "@" REPO_BOT_DOMAIN) ||
	       strstr(git_commit_message(commit), TRAILER_PROPOSAL ": ");
}

bool proof_judged(git_oid *out, Office *office, GError **error)
{
	g_autofree char *judged = NULL;

	if (!store_get(&judged, office->store, JUDGED_KEY, error))
		return false;
	*out = repo_parse_id(judged);
	return judged || checkpoint_commit(out, office, error);
}

bool proof_restart(Office *office, GError **error)
{
	return store_set(office->store, JUDGED_KEY, NULL, error) && authority_forget(office, error);
}

bool proof_retire(Store *store, const char *name, const git_oid *commit, GError **error)
{
	return store_run(store, error, "REPLACE INTO retirements VALUES (?, ?)", TEXT(name),
			 TEXT(HEX(commit)));
}

/* It reads the live tip, since a slow reader's would look like a rewritten branch. */
static bool catch_up(git_oid *judged, Office *office, const git_oid *wanted, GError **error)
{
	g_autofree char *note = NULL, *locked_note = NULL;
	git_oid tip;

	if (!store_get(&note, office->store, JUDGED_KEY, error))
		return false;
	*judged = repo_parse_id(note);
	if (git_oid_equal(judged, wanted))
		return true;

	g_auto(Transaction) transaction = store_begin(office->store, error);

	if (!transaction || !store_get(&locked_note, office->store, JUDGED_KEY, error) ||
	    (!locked_note && !checkpoint_restore(office, error)) ||
	    !proof_judged(judged, office, error) ||
	    !branch_tip(&tip, office->repo, office->trusted_space, office->branch, error))
		return false;

	git_oid start = *judged;

	return (git_oid_is_zero(&tip) || advance(judged, office, &tip, error)) &&
	       store_set(office->store, JUDGED_KEY, HEX(judged), error) &&
	       (git_oid_equal(&start, judged) || checkpoint_save(office, judged, error)) &&
	       store_commit(&transaction, error);
}

static void note_pending(json_t *held, git_repository *repo, const Change *change)
{
	g_autofree char *key = hold_key(change->path);
	const json_t *earlier = json_object_get(held, key);
	Change net = { .path = change->path,
		       .old = earlier ? hold_replaced(earlier) : change->old,
		       .new = change->new };

	if (!verdict_needs_proof(repo, &net)) {
		json_object_del(held, key);
		return;
	}
	json_object_set_new(held, key, hold_new(&net, "the forge has yet to say who brought it"));
	json_object_set_new(json_object_get(held, key), "pending", json_true());
}

/* Commit by commit, or a switch that was removed and put back would seem untouched. */
static bool add_pending(json_t *held, git_repository *repo, const git_oid *judged,
			const git_oid *tip, GError **error)
{
	g_autoptr(json_t) steps = updates_by_commit(repo, judged, tip, error);
	git_oid before = *judged;

	json_each (step, steps) {
		git_oid after = update_id(step, "after");

		if (!repo_contains(repo, &after, judged))
			continue;

		g_autoptr(git_tree) old = tree_open(repo, &before, error);
		g_autoptr(git_tree) new = old ? tree_open(repo, &after, error) : NULL;
		g_autoptr(GPtrArray) changes =
			new ? tree_compare(old, new, verdict_guards, NULL, error) : NULL;

		if (!changes)
			return false;
		for (guint i = 0; i < changes->len; i++)
			note_pending(held, repo, changes->pdata[i]);
		before = after;
	}
	return steps != NULL;
}

/* A rewritten branch may have taken the commit with it. Then no file is proven. */
static git_tree *open_judged(git_repository *repo, const git_oid *judged, GError **error)
{
	g_autoptr(git_odb) objects = NULL;
	git_oid id = *judged;

	if (git_repository_odb(&objects, repo) < 0 ||
	    (!git_odb_exists(objects, judged) &&
	     git_odb_write(&id, objects, "", 0, GIT_OBJECT_TREE) < 0)) {
		repo_set_error(error, "read the files of %s", SHORT_HEX(judged));
		return NULL;
	}
	return tree_open(repo, &id, error);
}

json_t *proof_held(Office *office, const git_oid *tip, GError **error)
{
	static const char rewritten[] = "the trusted branch was rewritten, so everything is held; "
					"restore it, or read it as it is "
					"now and run: reeve accept " HELD_ALL;
	git_oid judged = *tip;

	if (office->host && !catch_up(&judged, office, tip, error))
		return NULL;

	g_autoptr(json_t) holds = holds_load(office->store, error);
	g_autoptr(git_tree) tree = holds ? open_judged(office->repo, &judged, error) : NULL;
	g_autoptr(json_t) held = tree ? holds_in(holds, tree, error) : NULL;

	if (!held)
		return NULL;
	if (!repo_contains(office->repo, tip, &judged))
		json_object_set_new(held, HELD_ALL,
				    hold_new(&(Change){ .path = HELD_ALL,
							.old.id = *git_tree_id(tree),
							.new.id = *tip },
					     rewritten));
	else if (!git_oid_equal(tip, &judged) &&
		 !add_pending(held, office->repo, &judged, tip, error))
		return NULL;
	return g_steal_pointer(&held);
}
