#include "sync/git.h"

#include "base/process.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/url.h"
#include "office/link.h"
#include "repo/branch.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_remote, git_remote_free)

enum {
	/* A first fetch brings the whole history. */
	FIRST_SECONDS = 30 * 60,
	USUAL_SECONDS = 60,
	QUOTE_LIMIT = 1000,
};

typedef struct {
	char *url; /* without a login */
	char *user, *password;
} Way;

static void way_clear(Way *way)
{
	g_free(way->url);
	g_free(way->user);
	g_free(way->password);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Way, way_clear)

/* Git would hand a login in the URL to its helper as an argument, for anyone to see. */
static bool split_login(Way *way, const char *url, GError **error)
{
	g_autoptr(GUri) uri =
		g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_PARSE_RELAXED, NULL);

	if (!uri)
		return fail(error, ERROR_INVALID,
			    "the remote's URL cannot be read; see: git remote -v");
	way->url = g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO);
	way->user = g_strdup(g_uri_get_user(uri));
	way->password = g_strdup(g_uri_get_password(uri));
	return url_check(way->url, WORDS("https", "http"), error) ||
	       fail_prefix(error, "the remote: ");
}

static bool find_way(Way *way, const Office *office, GError **error)
{
	const json_t *link = office->host->link;
	const char *name = json_get_text(link, "remote");
	g_autoptr(git_remote) remote = NULL;

	if (!name) {
		way->url =
			office->source ? g_strdup(json_get_text(link, "git")) : link_git_url(link);
		if (!json_get_text(link, "token"))
			return true;
		way->user = g_strdup(json_get_text(link, "user") ? json_get_text(link, "user")
								 : "x-access-token");
		way->password = secret_read(json_get_text(link, "token"), error);
		return way->password && g_strstrip(way->password);
	}
	if (git_remote_lookup(&remote, office->home, name) < 0 || !git_remote_url(remote))
		return fail(error, ERROR_INVALID,
			    "the rules name the remote %s; add it: git remote add %s URL", name,
			    name);

	const char *url = git_remote_url(remote);

	if (g_str_has_prefix(url, "http://") || g_str_has_prefix(url, "https://") ||
	    g_str_has_prefix(url, "git://"))
		return split_login(way, url, error);
	/* As git reads it: a path, unless a colon comes before any slash. */
	way->url = url[strcspn(url, ":/")] == ':' || *url == '~'
			   ? g_strdup(url)
			   : g_canonicalize_filename(url, office_folder(office));
	return true;
}

static void configure(GStrv *env, unsigned *count, const char *key, const char *value)
{
	g_autofree char *key_name = g_strdup_printf("GIT_CONFIG_KEY_%u", *count);
	g_autofree char *value_name = g_strdup_printf("GIT_CONFIG_VALUE_%u", *count);
	g_autofree char *total = g_strdup_printf("%u", ++*count);

	*env = g_environ_setenv(*env, key_name, key, true);
	*env = g_environ_setenv(*env, value_name, value, true);
	*env = g_environ_setenv(*env, "GIT_CONFIG_COUNT", total, true);
}

static GStrv environment(const Office *office, const Way *way)
{
	GStrv env = process_git_environment();
	unsigned count = 0;

	env = g_environ_setenv(env, "GIT_DIR", git_repository_path(office->repo), true);
	env = g_environ_setenv(env, "GIT_TERMINAL_PROMPT", "0", true);
	env = g_environ_setenv(env, "SSH_ASKPASS_REQUIRE", "never", true);
	/* For hooks/pre-receive, when the remote is on this machine. */
	env = g_environ_setenv(env, "REEVE_PUSHER", "reeve", true);
	configure(&env, &count, "remote.origin.url", way->url);
	configure(&env, &count, "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*");
	configure(&env, &count, "core.hooksPath", "/dev/null");
	configure(&env, &count, "core.fsync", "committed");
	configure(&env, &count, "http.followRedirects", "false");
	configure(&env, &count, "http.lowSpeedLimit", "1");
	configure(&env, &count, "http.lowSpeedTime", "30");
	if (url_is_loopback(way->url))
		configure(&env, &count, "http.proxy", "");
	if (way->password) {
		g_autofree char *pair = g_strconcat(way->user, ":", way->password, NULL);
		g_autofree char *coded = g_base64_encode((const guchar *)pair, strlen(pair));
		g_autofree char *header = g_strconcat("Authorization: Basic ", coded, NULL);

		configure(&env, &count, "http.extraHeader", header);
		/* A refused token must not fall back on the owner's own login. */
		configure(&env, &count, "credential.helper", "");
	} else if (way->user) {
		configure(&env, &count, "credential.username", way->user);
	}
	return env;
}

bool git_reach_remote(const Office *office, const char *const *arguments, GError **error)
{
	g_auto(Way) way = { 0 };
	g_autoptr(GError) local = NULL;

	if (!find_way(&way, office, error))
		return false;

	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) env = environment(office, &way);
	git_oid known;

	g_strv_builder_add(builder, "git");
	g_strv_builder_addv(builder, (const char **)arguments);

	g_auto(GStrv) argv = g_strv_builder_end(builder);
	bool is_first = branch_tip(&known, office->repo, BRANCH_FETCHED, office->branch, NULL) &&
			git_oid_is_zero(&known);
	Spawn spawn = { .argv = (const char **)argv,
			.env = (const char **)env,
			.tidies_up = true,
			.seconds = is_first ? FIRST_SECONDS : USUAL_SECONDS };
	g_autofree char *output = process_capture(&spawn, NULL, &local);

	if (output)
		return true;

	g_autofree char *masked =
		secret_mask(local->message, way.password ? way.password : way.user);
	g_autofree char *line = text_line(g_strdelimit(masked, "\n", ' '), QUOTE_LIMIT);

	return fail(error, ERROR_FAILED, "git %s failed: %s", arguments[0], line);
}
