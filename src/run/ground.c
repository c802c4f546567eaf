#include "run/ground.h"

#include "office/reach.h"
#include "office/source_git.h"
#include "repo/branch.h"
#include "source/repository.h"
#include "trust/guest.h"
#include "trust/sync.h"

void ground_free(Ground *ground)
{
	git_tree_free(ground->tree);
	g_clear_pointer(&ground->guest, office_free);
	g_free(ground);
}

/* Or `push:` could name an office's trusted branch (P1), and proposals would share its record.
 * Every branch is looked at, since the trusted one can have any name. */
static bool check_no_office(const Office *guest, GError **error)
{
	g_autoptr(GHashTable) heads = branch_list(guest->repo, BRANCH_FETCHED, "", error);
	GHashTableIter each;
	void *name, *head;

	if (!heads)
		return false;
	g_hash_table_iter_init(&each, heads);
	while (g_hash_table_iter_next(&each, &name, &head)) {
		g_autoptr(git_tree) tree = tree_open(guest->repo, head, error);

		if (!tree)
			return false;
		if (files_kind(&(Files){ .tree = tree }, RULES_PATH) != PATH_ABSENT)
			return fail(error, ERROR_INVALID,
				    "the source %s is an office, and repo: may not name one; its "
				    "branch %s has " RULES_PATH,
				    guest->source, (char *)name);
	}
	return true;
}

/* A repository has one record of proposals, which does not say what branch each is for. */
static bool check_sole_proposer(const Office *guest, const Snapshot *snapshot, GError **error)
{
	g_autoptr(GPtrArray) others = guests_open_all(snapshot, error);

	for (guint i = 0; others && i < others->len; i++) {
		const Office *other = others->pdata[i];

		if (!g_str_equal(other->host->state, guest->host->state) &&
		    git_addresses_match(json_get_text(other->link, "git"),
					json_get_text(guest->link, "git")))
			return fail(error, ERROR_INVALID,
				    "a repository takes proposals for one branch, and this one has "
				    "them as the source %s; write repo: %s",
				    other->source, other->source);
	}
	return others != NULL;
}

static bool enter_guest(Ground *ground, const Snapshot *snapshot, const Component *component,
			GError **error)
{
	Office *guest = ground->office = ground->guest =
		repository_fetch(component->repo, snapshot->office, error);
	bool pushes = reach_pushes(component), proposes = !pushes && component->tier != TIER_READ;

	if (!guest || !check_no_office(guest, error) ||
	    (proposes && !(check_sole_proposer(guest, snapshot, error) &&
			   sync_step(guest, SYNC_PUBLISH, error))) ||
	    (pushes &&
	     !branch_tip(&ground->base, guest->repo, BRANCH_FETCHED, component->push, error)))
		return false;
	ground->has_push_branch = !git_oid_is_zero(&ground->base);
	if (!ground->has_push_branch &&
	    !branch_tip(&ground->base, guest->repo, BRANCH_LOCAL, guest->branch, error))
		return false;
	ground->tree = tree_open(guest->repo, &ground->base, error);
	return ground->tree != NULL;
}

Ground *ground_open(const Snapshot *snapshot, const Component *component, GError **error)
{
	g_autoptr(Ground) ground = g_new0(Ground, 1);

	if (component->repo)
		return enter_guest(ground, snapshot, component, error) ? g_steal_pointer(&ground)
								       : NULL;
	ground->office = snapshot->office;
	ground->base = snapshot->tip;
	git_tree_dup(&ground->tree, snapshot->tree);
	return g_steal_pointer(&ground);
}
