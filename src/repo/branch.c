#include "repo/branch.h"

#include "base/process.h"

#include <git2/sys/repository.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference_iterator, git_reference_iterator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_worktree, git_worktree_free)

/* In git's folder while we delete a branch, which may lock the file of packed branches. */
#define DELETING "reeve-deleting"

enum {
	LOCK_TRIES = 100,
	LOCK_PAUSE_US = 10 * 1000,
};

bool branch_tip(git_oid *out, git_repository *repo, const char *space, const char *name,
		GError **error)
{
	g_autofree char *ref = g_strconcat(space, name, NULL);
	int result = git_reference_name_to_id(out, repo, ref);

	if (result == GIT_ENOTFOUND)
		memset(out, 0, sizeof(*out));
	else if (result < 0)
		return repo_fail(error, "read the branch %s", name);
	return true;
}

GHashTable *branch_list(git_repository *repo, const char *space, const char *prefix, GError **error)
{
	g_autoptr(GHashTable) tips = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree char *glob = g_strconcat(space, prefix, "*", NULL);
	g_autoptr(git_reference_iterator) refs = NULL;
	int result = git_reference_iterator_glob_new(&refs, repo, glob);

	while (result == 0) {
		g_autoptr(git_reference) ref = NULL;

		result = git_reference_next(&ref, refs);
		if (result == 0 && git_reference_target(ref))
			g_hash_table_insert(tips, g_strdup(git_reference_name(ref) + strlen(space)),
					    g_memdup2(git_reference_target(ref), sizeof(git_oid)));
	}
	if (result == GIT_ITEROVER)
		return g_steal_pointer(&tips);
	repo_set_error(error, "list the branches %s*", prefix);
	return NULL;
}

static bool is_on(git_repository *repo, const char *name)
{
	g_autofree char *ref = g_strconcat(BRANCH_LOCAL, name, NULL);
	g_autoptr(git_reference) head = NULL;

	return !git_repository_is_bare(repo) && git_reference_lookup(&head, repo, "HEAD") == 0 &&
	       g_strcmp0(git_reference_symbolic_target(head), ref) == 0;
}

char *branch_checkout(git_repository *repo, const char *name)
{
	char *folder = is_on(repo, name) ? g_strdup(git_repository_workdir(repo)) : NULL;
	git_strarray names = { 0 };

	if (folder || git_worktree_list(&names, repo) < 0)
		return folder;
	for (size_t i = 0; i < names.count && !folder; i++) {
		g_autoptr(git_worktree) worktree = NULL;
		g_autoptr(git_repository) linked = NULL;

		if (git_worktree_lookup(&worktree, repo, names.strings[i]) == 0 &&
		    git_repository_open_from_worktree(&linked, worktree) == 0 &&
		    is_on(linked, name))
			folder = g_strdup(git_repository_workdir(linked));
	}
	git_strarray_dispose(&names);
	return folder;
}

bool branch_is_reeves(const char *name)
{
	return g_str_has_prefix(name, "proposal/") || g_str_has_prefix(name, "reeve/");
}

bool branch_check_room(git_repository *repo, GError **error)
{
	static const char *const taken[] = { "proposal", "reeve" };
	git_oid tip;

	for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
		if (branch_tip(&tip, repo, BRANCH_LOCAL, taken[i], NULL) && !git_oid_is_zero(&tip))
			return fail(error, ERROR_FAILED,
				    "the branch %s is in the way of Reeve's own; run: git branch "
				    "-m %s NAME",
				    taken[i], taken[i]);
	return true;
}

/* A deletion that failed is still gone from libgit2's copy of the packed branches, so the next try
 * would leave the branch there and say nothing. */
static void forget_packed(git_repository *repo)
{
	git_refdb *refs = NULL;

	if (git_refdb_open(&refs, repo) == 0)
		git_repository_set_refdb(repo, refs);
	git_refdb_free(refs);
}

/* A reflog would double the syncs of a move, and keep what a record has dropped. libgit2 takes that
 * choice only from the repository's settings, so they are set aside for the call. */
static int write_unlogged(git_repository *repo, const char *name, const git_oid *from,
			  const git_oid *to)
{
	g_auto(Fd) file = process_memory_file("[core]\nlogAllRefUpdates = false\n", NULL);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
	g_autoptr(git_config) usual = NULL, quiet = NULL;
	g_autoptr(git_reference) ref = NULL;

	if (git_repository_config(&usual, repo) < 0 || git_config_open_ondisk(&quiet, path) < 0)
		return -1;
	git_repository_set_config(repo, quiet);

	int result = git_reference_create_matching(&ref, repo, name, to, true, from, NULL);

	git_repository_set_config(repo, usual);
	return result;
}

static int swap(git_repository *repo, const char *name, const git_oid *from, const git_oid *to)
{
	g_autoptr(git_reference) ref = NULL;

	if (!git_oid_is_zero(to))
		return write_unlogged(repo, name, from, to);

	int result = git_reference_lookup(&ref, repo, name);

	if (result < 0)
		return result;
	if (!git_reference_target(ref) || !git_oid_equal(git_reference_target(ref), from))
		return GIT_EMODIFIED;
	result = git_reference_delete(ref);
	if (result < 0)
		forget_packed(repo);
	return result;
}

bool branch_move(git_repository *repo, const char *name, const git_oid *from, const git_oid *to,
		 GError **error)
{
	if (!branch_is_reeves(name))
		return fail(error, ERROR_INVALID, "only a person may move the branch %s", name);

	g_autofree char *ref = g_strconcat(BRANCH_LOCAL, name, NULL);
	g_auto(Fd) folder = open(git_repository_commondir(repo), O_RDONLY | O_CLOEXEC);

	if (folder < 0 || TEMP_FAILURE_RETRY(flock(folder, LOCK_EX)) < 0)
		return fail_errno(error, "lock %s", git_repository_commondir(repo));

	bool deletes = git_oid_is_zero(to);
	g_auto(Fd) mark =
		deletes ? openat(folder, DELETING, O_CREAT | O_EXCL | O_CLOEXEC, 0644) : -1;
	bool was_cut_short = deletes && mark < 0 && errno == EEXIST;
	int result = swap(repo, ref, from, to);

	for (int tries = 1; result == GIT_ELOCKED && tries <= LOCK_TRIES; tries++) {
		g_usleep(LOCK_PAUSE_US);
		/* No live Reeve holds it, since we have the flock, and git holds one only for
		 * moments. So it was left by a crash, and would block this branch for ever. */
		if (tries == LOCK_TRIES) {
			g_autofree char *stale = g_strconcat(ref, ".lock", NULL);

			unlinkat(folder, stale, 0);
			/* Git may hold this one for longer, so it goes only if it is our own. */
			if (was_cut_short)
				unlinkat(folder, "packed-refs.lock", 0);
		}
		result = swap(repo, ref, from, to);
	}
	if (deletes)
		unlinkat(folder, DELETING, 0);
	if (result == 0)
		return true;

	g_autoptr(GError) cause = NULL;

	if (result == GIT_EMODIFIED || result == GIT_ENOTFOUND)
		error_set(&cause, ERROR_BUSY, "someone else moved the branch %s; try again", name);
	else
		repo_set_error(&cause, "move the branch %s", name);
	return branch_check_room(repo, error) && fail_with(error, &cause);
}

bool branch_set_in_mirror(git_repository *mirror, const char *space, const char *name,
			  const git_oid *to, GError **error)
{
	g_autofree char *full = g_strconcat(space, name, NULL);
	g_autoptr(git_reference) ref = NULL;

	g_assert(git_repository_is_bare(mirror) &&
		 g_str_has_suffix(git_repository_path(mirror), "/" BRANCH_MIRROR_NAME "/"));

	int result = git_oid_is_zero(to)
			     ? git_reference_remove(mirror, full)
			     : git_reference_create(&ref, mirror, full, to, true, "fetch");

	return result == 0 || result == GIT_ENOTFOUND ||
	       repo_fail(error, "write %s in the mirror", full);
}

bool branch_may_be_named(const char *name)
{
	int valid = 0;

	return git_branch_name_is_valid(&valid, name) == 0 && valid && !branch_is_reeves(name);
}
