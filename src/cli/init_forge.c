#include "cli/init_forge.h"

#include "base/text.h"
#include "base/url.h"
#include "cli/remote.h"
#include "office/link.h"
#include "repo/person.h"

static json_t *read_link(const Options *options, GError **error)
{
	g_autoptr(json_t) link = json_object();

	if (!url_check(options->forge, WORDS("https", "http"), error)) {
		g_prefix_error(error, "--forge: ");
		return NULL;
	}
	if (!link_split_address(link, options->forge)) {
		error_set(error, ERROR_INVALID,
			  "--forge takes the repository's address, such as "
			  "https://github.com/OWNER/NAME");
		return NULL;
	}

	bool is_github = options->kind ? g_str_equal(options->kind, "github")
				       : json_says(link, "url", "https://github.com");

	json_set_text(link, "kind", is_github ? "github" : "gitea");
	json_set_text(link, "token", options->token ? options->token : "forge-token");
	return g_steal_pointer(&link);
}

static bool check_choices(const Options *options, GError **error)
{
	if (!options->forge &&
	    (options->kind || options->token || options->login || options->approval))
		return fail(error, ERROR_USAGE,
			    "--kind, --token, --login and --approval need --forge URL");
	if (options->kind && !g_strv_contains(WORDS("github", "gitea", "forgejo"), options->kind))
		return fail(error, ERROR_USAGE, "--kind takes github, gitea or forgejo");
	return !options->approval || g_strv_contains(WORDS("forge", "branch"), options->approval) ||
	       fail(error, ERROR_USAGE, "--approval takes forge or branch");
}

static bool is_repository(const char *folder)
{
	g_autofree char *git_dir = g_build_filename(folder, ".git", NULL);

	return g_file_test(git_dir, G_FILE_TEST_EXISTS);
}

static bool check_forge(const json_t *link, const char *login, const char *approval,
			const char *folder, GError **error)
{
	g_autoptr(json_t) people =
		json_pack("{s:{s:b, s:o}}", "me", "owner", true, "forge", json_text(login));
	g_autoptr(json_t) findings = remote_inspect(link, people, approval, "main", true, error);

	json_each (finding, findings)
		if (json_says(finding, "result", "fail"))
			return fail(error, ERROR_INVALID, "%s", json_get_text(finding, "detail"));
	json_each (finding, findings)
		if (json_is_true(json_object_get(finding, "exists")) && !is_repository(folder))
			return fail(error, ERROR_INVALID,
				    "%s has commits already; clone it, and run this reeve init on "
				    "the clone",
				    json_get_text(link, "repo"));
	json_each (finding, findings)
		if (json_says(finding, "result", "warn"))
			print_error("%s", json_get_text(finding, "detail"));
	return findings != NULL;
}

/* The office would be pushed there, and only the forge's repository is known to be private. */
static bool check_origin(const json_t *link, const char *folder, GError **error)
{
	g_autofree char *origin =
		is_repository(folder)
			? person_git(folder, WORDS("remote", "get-url", "origin"), NULL, NULL)
			: NULL;
	g_autoptr(GUri) uri = g_uri_parse(json_get_text(link, "url"), G_URI_FLAGS_NONE, NULL);
	g_autofree char *host = g_regex_escape_string(uri ? g_uri_get_host(uri) : "", -1);
	g_autofree char *repo = g_regex_escape_string(json_get_text(link, "repo"), -1);
	g_autofree char *form =
		g_strdup_printf("(^|[/@[])%s\\]?(?=[:/]).*[:/]%s(\\.git)?/*$", host, repo);

	return !origin || g_regex_match_simple(form, origin, G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
	       fail(error, ERROR_INVALID,
		    "the remote origin in %s is not %s on that forge; first run: git remote rename "
		    "origin former",
		    folder, json_get_text(link, "repo"));
}

bool init_forge_prepare(json_t **out, const Options *options, const char *folder, GError **error)
{
	if (!check_choices(options, error) || !options->forge)
		return !*error;

	g_autoptr(json_t) link = read_link(options, error);

	if (!link || !check_origin(link, folder, error))
		return false;

	const char *repo = json_get_text(link, "repo"),
		   *approval = options->approval ? options->approval : "forge";
	g_autofree char *login =
		options->login ? g_strdup(options->login) : g_strndup(repo, strcspn(repo, "/"));
	g_autofree char *git = link_git_url(link);

	if (!check_forge(link, login, approval, folder, error))
		return false;

	g_autofree char *url = json_line(json_object_get(link, "url"));

	*out = json_pack(
		"{s:o, s:s, s:o}", "login", json_text(login), "git", git, "rules",
		json_sprintf("\nforge: {kind: %s, url: %s, repo: %s, token: %s}\napproval: %s\n",
			     json_get_text(link, "kind"), url, repo, json_get_text(link, "token"),
			     approval));
	return true;
}

bool init_forge_push(const json_t *forge, const char *folder, GError **error)
{
	g_autofree char *origin =
		person_git(folder, WORDS("remote", "get-url", "origin"), NULL, NULL);
	g_autofree char *added =
		origin ? g_strdup("")
		       : person_git(folder,
				    WORDS("remote", "add", "origin", json_get_text(forge, "git")),
				    NULL, error);
	g_autofree char *pushed =
		added ? person_git(folder, WORDS("push", "-q", "-u", "origin", "HEAD"), NULL, error)
		      : NULL;

	return pushed || fail_prefix(error, "the office is made; to finish, run in it: git push -u "
					    "origin HEAD && reeve trust. Git said: ");
}
