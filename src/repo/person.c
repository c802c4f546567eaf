#include "repo/person.h"

#include "base/process.h"
#include "repo/branch.h"
#include "repo/login.h"

#include <string.h>

/* With `other`, git works on that repository's objects. */
static char *run_git(const char *folder, const char *const *arguments, const char *input,
		     git_repository *other, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) env = process_git_environment();
	g_autofree char *objects =
		other ? g_build_filename(git_repository_commondir(other), "objects", NULL) : NULL;

	if (objects)
		env = g_environ_setenv(env, "GIT_OBJECT_DIRECTORY", objects, true);
	g_strv_builder_add_many(builder, "git", "--literal-pathspecs", NULL);
	g_strv_builder_addv(builder, (const char **)arguments);

	g_auto(GStrv) argv = g_strv_builder_end(builder);
	Spawn spawn = { .argv = (const char **)argv, .env = (const char **)env, .folder = folder };
	char *output = process_capture(&spawn, input, error);

	return output ? g_strchomp(output) : NULL;
}

char *person_git(const char *folder, const char *const *arguments, const char *input,
		 GError **error)
{
	return run_git(folder, arguments, input, NULL, error);
}

void person_identify(char **name, char **email, const char *folder)
{
	g_autofree char *ident =
		person_git(folder, (const char *[]){ "var", "GIT_AUTHOR_IDENT", NULL }, NULL, NULL);
	g_auto(GStrv) parts = g_strsplit_set(ident ? ident : "", "<>", 3);
	bool known = g_strv_length(parts) == 3;

	*name = g_strdup(known ? g_strstrip(parts[0]) : g_get_user_name());
	*email = known ? g_strdup(parts[1]) : g_strconcat(*name, "@", g_get_host_name(), NULL);
}

static bool git(const char *folder, const char *const *arguments, GError **error)
{
	g_autofree char *output = person_git(folder, arguments, NULL, error);

	return output != NULL;
}

static bool signs_commits(git_repository *repo)
{
	g_autoptr(git_config) config = NULL;
	int signs = 0;

	return git_repository_config_snapshot(&config, repo) == 0 &&
	       git_config_get_bool(&signs, config, "commit.gpgsign") == 0 && signs;
}

static char *write_commit(git_repository *repo, const PersonCommit *commit, GError **error)
{
	const char *folder = git_repository_path(repo);
	g_autofree char *name = NULL, *email = NULL;

	person_identify(&name, &email, folder);

	g_autofree char *as_name = g_strconcat("user.name=", name, NULL);
	g_autofree char *as_email = g_strconcat("user.email=", email, NULL);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, "-c", as_name, "-c", as_email, "commit-tree", NULL);
	if (commit->must_sign || signs_commits(repo))
		g_strv_builder_add(builder, "-S");
	if (!git_oid_is_zero(commit->tip))
		g_strv_builder_add_many(builder, "-p", HEX(commit->tip), NULL);
	if (commit->merged)
		g_strv_builder_add_many(builder, "-p", HEX(commit->merged), NULL);
	g_strv_builder_add(builder, HEX(commit->tree));

	g_auto(GStrv) arguments = g_strv_builder_end(builder);

	return run_git(folder, (const char **)arguments, commit->message, commit->mirror, error);
}

static bool force_paths(const char *checkout, const char *id, const GPtrArray *forced,
			GError **error)
{
	for (guint i = 0; forced && i < forced->len; i++) {
		const Change *change = forced->pdata[i];
		const char *take[] = { "checkout", "-q", id, "--", change->path, NULL };
		const char *drop[] = { "rm", "-qf", "--ignore-unmatch", "--", change->path, NULL };

		if (!git(checkout, change->new.mode ? take : drop, error))
			return false;
	}
	return true;
}

static bool move_branch(git_repository *repo, const PersonCommit *commit, const git_oid *from,
			const char *id, GError **error)
{
	g_autofree char *checkout = branch_checkout(repo, commit->branch);
	g_autofree char *ref = g_strconcat(BRANCH_LOCAL, commit->branch, NULL);
	/* Git's configuration could make this a squash, or stash work and fail to restore it. */
	const char *forward[] = { "merge",
				  "-q",
				  "--ff-only",
				  "--no-squash",
				  "--commit",
				  "--no-autostash",
				  "--no-overwrite-ignore",
				  id,
				  NULL };
	const char *update[] = { "update-ref", "-m", "reeve", ref, id, HEX(from), NULL };

	if (checkout ? force_paths(checkout, id, commit->forced, error) &&
			       git(checkout, forward, error)
		     : git(git_repository_path(repo), update, error))
		return true;
	return fail_prefix(error, "git could not move %s: ", commit->branch);
}

static const char *top_of(git_repository *repo)
{
	return git_repository_workdir(repo) ? git_repository_workdir(repo)
					    : git_repository_path(repo);
}

bool person_fetch(git_repository *repo, const char *remote, GError **error)
{
	return login_reach(repo, remote, false,
			   (const char *[]){ "git", "fetch", "-q", "--prune", remote, NULL },
			   error);
}

bool person_push(git_repository *repo, const char *remote, const char *refspec, GError **error)
{
	return login_reach(repo, remote, true,
			   (const char *[]){ "git", "push", "-q", remote, refspec, NULL }, error);
}

/* Once the remote has the commit it counts, whether or not this checkout can follow. */
static bool publish(git_repository *repo, const PersonCommit *commit, const git_oid *id,
		    GError **error)
{
	g_autofree char *refspec = g_strconcat(HEX(id), ":" BRANCH_LOCAL, commit->branch, NULL);

	git_oid local;

	if (!person_push(repo, commit->remote, refspec, error))
		return fail_prefix(error, "git could not push to %s: ", commit->remote);
	if (branch_tip(&local, repo, BRANCH_LOCAL, commit->branch, NULL) &&
	    repo_contains(repo, id, &local))
		move_branch(repo, commit, &local, HEX(id), NULL);
	return true;
}

bool person_commit(git_oid *out, git_repository *repo, const PersonCommit *commit, GError **error)
{
	g_autofree char *id = write_commit(repo, commit, error);

	if (!id)
		return fail_prefix(error, "git could not commit: ");
	*out = repo_parse_id(id);

	const char *copy[] = { "-c",
			       "protocol.version=2",
			       "fetch",
			       "-q",
			       "--no-write-fetch-head",
			       "--no-tags",
			       commit->mirror ? git_repository_path(commit->mirror) : NULL,
			       id,
			       NULL };

	if (commit->mirror && !git(top_of(repo), copy, error))
		return fail_prefix(error, "git could not copy the commit: ");
	return commit->remote ? publish(repo, commit, out, error)
			      : move_branch(repo, commit, commit->tip, id, error);
}
