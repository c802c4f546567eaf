#include "repo/repo.h"

#include "base/clock.h"
#include "base/file.h"
#include "repo/gather.h"

#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_revwalk, git_revwalk_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_signature, git_signature_free)

const char *repo_last_error(void)
{
	const git_error *last = git_error_last();

	return last ? last->message : "git failed";
}

void repo_set_error(GError **error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *action = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	error_set(error, ERROR_FAILED, "cannot %s: %s", action, repo_last_error());
}

void repo_prepare(void)
{
	static bool prepared;

	if (prepared)
		return;
	prepared = true;
	git_libgit2_init();
	git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1);
	/* A large folder, such as the outbox, would be unpacked again for each file in it. */
	git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, (size_t)64 * MIB);
}

void repo_check_ids(bool is_on)
{
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, (int)is_on);
}

git_repository *repo_open(const char *path, GError **error)
{
	git_repository *repo = NULL;

	repo_prepare();

	int result = git_repository_open_ext(&repo, path, 0, NULL);

	if (result == 0 && git_repository_is_worktree(repo)) {
		g_autoptr(git_repository) linked = g_steal_pointer(&repo);

		result = git_repository_open(&repo, git_repository_commondir(linked));
	}
	if (result == GIT_ENOTFOUND)
		error_set(error, ERROR_NOT_FOUND,
			  "%s is not in an office; name one with -C DIR, or make one with: reeve "
			  "init",
			  path);
	else if (result < 0)
		repo_set_error(error, "open the office at %s", path);
	return result < 0 ? NULL : repo;
}

git_oid repo_parse_id(const char *hex)
{
	git_oid id;

	if (!hex || strlen(hex) != GIT_OID_HEXSZ || git_oid_fromstr(&id, hex) < 0)
		memset(&id, 0, sizeof(id));
	return id;
}

git_commit *repo_commit(git_repository *repo, const git_oid *id, GError **error)
{
	git_commit *commit = NULL;

	if (git_commit_lookup(&commit, repo, id) < 0)
		repo_set_error(error, "read commit %s", SHORT_HEX(id));
	return commit;
}

/* libgit2 1.5 leaks when it is asked about a commit that it does not have. */
static bool has_commit(git_repository *repo, const git_oid *id)
{
	g_autoptr(git_commit) commit = git_oid_is_zero(id) ? NULL : repo_commit(repo, id, NULL);

	return commit != NULL;
}

/* The usual case, which needs no walk. libgit2's goes on through all commits of the same second. */
static bool is_one_step(git_repository *repo, const git_oid *tip, const git_oid *base)
{
	g_autoptr(git_commit) commit = repo_commit(repo, tip, NULL);

	return commit && git_commit_parentcount(commit) == 1 &&
	       git_oid_equal(git_commit_parent_id(commit, 0), base);
}

bool repo_contains(git_repository *repo, const git_oid *tip, const git_oid *commit)
{
	return git_oid_equal(tip, commit) || (has_commit(repo, tip) && has_commit(repo, commit) &&
					      (is_one_step(repo, tip, commit) ||
					       git_graph_descendant_of(repo, tip, commit) == 1));
}

GArray *repo_commits_since(git_repository *repo, const git_oid *tip, const git_oid *base,
			   GError **error)
{
	g_autoptr(GArray) commits = g_array_new(false, false, sizeof(git_oid));
	g_autoptr(git_commit) known = git_oid_is_zero(base) ? NULL : repo_commit(repo, base, NULL);
	g_autoptr(git_revwalk) walk = NULL;
	git_oid id;
	int result = -1;

	if (known && is_one_step(repo, tip, base))
		return g_array_append_vals(g_steal_pointer(&commits), tip, 1);
	if (git_revwalk_new(&walk, repo) == 0 &&
	    git_revwalk_sorting(walk, GIT_SORT_TOPOLOGICAL | GIT_SORT_REVERSE) == 0 &&
	    git_revwalk_push(walk, tip) == 0 && (!known || git_revwalk_hide(walk, base) == 0))
		while ((result = git_revwalk_next(&id, walk)) == 0)
			g_array_append_val(commits, id);
	if (result == GIT_ITEROVER)
		return g_steal_pointer(&commits);
	repo_set_error(error, "read the history of %s", SHORT_HEX(tip));
	return NULL;
}

bool repo_write_commit(git_oid *out, git_repository *repo, const char *author, const git_oid *tree,
		       const git_oid *parent, const git_oid *second_parent, const char *message,
		       GError **error)
{
	g_autofree char *email = g_strconcat(author, "@" REPO_BOT_DOMAIN, NULL);
	g_autoptr(git_signature) by = NULL, committer = NULL;
	g_autoptr(git_tree) content = NULL;
	g_autoptr(git_commit) first = NULL, second = NULL;
	gint64 now = clock_now();

	if (git_signature_new(&by, author, email, now, 0) < 0 ||
	    git_signature_new(&committer, "reeve", "reeve@" REPO_BOT_DOMAIN, now, 0) < 0 ||
	    git_tree_lookup(&content, repo, tree) < 0 ||
	    (!git_oid_is_zero(parent) && git_commit_lookup(&first, repo, parent) < 0) ||
	    (first && second_parent && !git_oid_is_zero(second_parent) &&
	     git_commit_lookup(&second, repo, second_parent) < 0) ||
	    git_commit_create_v(out, repo, NULL, by, committer, NULL, message, content,
				(size_t)(first != NULL) + (second != NULL), first, second) < 0)
		return repo_fail(error, "write a commit");
	return gather_end(repo, error);
}

GStrv repo_trailers(const git_commit *commit, const char *key)
{
	g_autoptr(GStrvBuilder) values = g_strv_builder_new();
	g_autofree char *prefix = g_strconcat(key, ": ", NULL);
	g_auto(GStrv) lines = g_strsplit(git_commit_message(commit), "\n", -1);

	for (char **line = lines; *line; line++)
		if (g_str_has_prefix(g_strstrip(*line), prefix))
			g_strv_builder_add(values, *line + strlen(prefix));
	return g_strv_builder_end(values);
}
