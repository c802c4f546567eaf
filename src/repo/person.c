#include "repo/person.h"

#include "base/process.h"
#include "repo/branch.h"

#include <string.h>

static GStrv environment(void)
{
	/* Set inside a hook, these would point git at some other repository or index. */
	static const char *const located[] = { "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
					       "GIT_PREFIX" };
	GStrv env = g_get_environ();

	for (size_t i = 0; i < G_N_ELEMENTS(located); i++)
		env = g_environ_unsetenv(env, located[i]);
	return env;
}

char *person_git(const char *folder, const char *const *arguments, const char *input,
		 GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) env = environment();

	g_strv_builder_add_many(builder, "git", "--literal-pathspecs", NULL);
	g_strv_builder_addv(builder, (const char **)arguments);

	g_auto(GStrv) argv = g_strv_builder_end(builder);
	Spawn spawn = { .argv = (const char **)argv, .env = (const char **)env, .folder = folder };
	char *output = process_capture(&spawn, input, error);

	return output ? g_strchomp(output) : NULL;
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
	if (signs_commits(repo))
		g_strv_builder_add(builder, "-S");
	if (!git_oid_is_zero(commit->tip))
		g_strv_builder_add_many(builder, "-p", HEX(commit->tip), NULL);
	if (commit->merged)
		g_strv_builder_add_many(builder, "-p", HEX(commit->merged), NULL);
	g_strv_builder_add(builder, HEX(commit->tree));

	g_auto(GStrv) arguments = g_strv_builder_end(builder);

	return person_git(folder, (const char **)arguments, commit->message, error);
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

bool person_commit(git_oid *out, git_repository *repo, const PersonCommit *commit, GError **error)
{
	g_autofree char *id = write_commit(repo, commit, error);
	g_autofree char *checkout = branch_checkout(repo, commit->branch);
	g_autofree char *ref = g_strconcat(BRANCH_LOCAL, commit->branch, NULL);

	if (!id)
		return fail_prefix(error, "git could not commit: ");
	*out = repo_parse_id(id);

	/* Git's configuration could turn this into a squash, or stash work and fail to restore it.
	 */
	const char *forward[] = { "merge",
				  "-q",
				  "--ff-only",
				  "--no-squash",
				  "--commit",
				  "--no-autostash",
				  "--no-overwrite-ignore",
				  id,
				  NULL };
	const char *update[] = { "update-ref", "-m", "reeve", ref, id, HEX(commit->tip), NULL };

	if (checkout ? force_paths(checkout, id, commit->forced, error) &&
			       git(checkout, forward, error)
		     : git(git_repository_path(repo), update, error))
		return true;
	return fail_prefix(error, "git could not move %s: ", commit->branch);
}
