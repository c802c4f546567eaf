#include "trust/proof.h"

#include "repo/branch.h"
#include "trust/advance.h"
#include "trust/authority.h"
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
	*out = judged ? repo_parse_id(judged) : office->host->since;
	return true;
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

	return transaction && store_get(&locked_note, office->store, JUDGED_KEY, error) &&
	       (locked_note || holds_restore(office->store, office->host->holds, error)) &&
	       proof_judged(judged, office, error) &&
	       branch_tip(&tip, office->repo, office->trusted_space, office->branch, error) &&
	       (git_oid_is_zero(&tip) || advance(judged, office, &tip, error)) &&
	       store_set(office->store, JUDGED_KEY, HEX(judged), error) &&
	       store_commit(&transaction, error);
}

/* Commit by commit, or a switch that was removed and put back would seem untouched. */
static bool add_pending(json_t *holds, git_repository *repo, const git_oid *judged,
			const git_oid *tip, GError **error)
{
	g_autoptr(json_t) steps = updates_by_commit(repo, judged, tip, error);
	git_oid before = *judged;

	json_each (step, steps) {
		git_oid after = update_id(step, "after");
		g_autoptr(git_tree) old = tree_open(repo, &before, error);
		g_autoptr(git_tree) new = old ? tree_open(repo, &after, error) : NULL;
		g_autoptr(GPtrArray) changes =
			new ? tree_compare(old, new, verdict_guards, NULL, error) : NULL;

		if (!changes)
			return false;
		for (guint i = 0; i < changes->len; i++) {
			json_t *hold =
				verdict_only_revokes(changes->pdata[i])
					? NULL
					: hold_new(changes->pdata[i],
						   "the forge has yet to say who brought it");

			json_object_set_new(hold, "pending", json_true());
			json_array_append_new(holds, hold);
		}
		before = after;
	}
	return steps != NULL;
}

static json_t *held_at(const json_t *holds, git_repository *repo, const git_oid *commit,
		       GError **error)
{
	g_autoptr(git_tree) tree = tree_open(repo, commit, error);

	return tree ? holds_in(holds, tree, error) : NULL;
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

	if (!holds)
		return NULL;
	if (repo_contains(office->repo, tip, &judged))
		return git_oid_equal(tip, &judged) ||
				       add_pending(holds, office->repo, &judged, tip, error)
			       ? held_at(holds, office->repo, tip, error)
			       : NULL;

	json_t *held = held_at(holds, office->repo, &judged, error);

	json_object_set_new(
		held, HELD_ALL,
		hold_new(&(Change){ .path = HELD_ALL, .old.id = judged, .new.id = *tip },
			 rewritten));
	return held;
}
