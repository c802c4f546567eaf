#include "run/ground.h"

#include "office/reach.h"
#include "repo/branch.h"
#include "source/repository.h"
#include "trust/sync.h"

void ground_free(Ground *ground)
{
	git_tree_free(ground->tree);
	g_clear_pointer(&ground->guest, office_free);
	g_free(ground);
}

static bool enter_guest(Ground *ground, const Snapshot *snapshot, const Component *component,
			GError **error)
{
	Office *guest = ground->office = ground->guest =
		repository_fetch(component->repo, snapshot->office, error);

	if (!guest || !sync_step(guest, SYNC_PUBLISH, error) ||
	    (reach_pushes(component) &&
	     !branch_tip(&ground->base, guest->repo, BRANCH_FETCHED, component->push, error)))
		return false;
	ground->has_push_branch = !git_oid_is_zero(&ground->base);
	if (!ground->has_push_branch &&
	    !branch_tip(&ground->base, guest->repo, BRANCH_LOCAL, guest->branch, error))
		return false;
	ground->tree = tree_open(guest->repo, &ground->base, error);
	/* Or `push:` could name the office's own trusted branch (P1). */
	return ground->tree &&
	       (files_kind(&(Files){ .tree = ground->tree }, RULES_PATH) == PATH_ABSENT ||
		fail(error, ERROR_INVALID, "the source %s is an office, and repo: may not name one",
		     component->repo->name));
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
