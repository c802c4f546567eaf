#include "sync/git.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/url.h"
#include "office/link.h"
#include "repo/branch.h"
#include "sync/listing.h"

enum {
	/* A first fetch brings the whole history. */
	FIRST_SECONDS = 30 * 60,
	USUAL_SECONDS = 60,
	/* The daemon does not poll meanwhile, so it is less than a lease. */
	UPKEEP_SECONDS = 2 * 60,
	QUOTE_LIMIT = 1000,
};

static bool find_way(Login *way, const Office *office, GError **error)
{
	const json_t *link = office->host->link;
	const char *name = json_get_text(link, "remote");
	g_autofree char *url = name ? login_find_url(office->home, name) : NULL;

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
	if (!url)
		return fail(error, ERROR_INVALID,
			    "the rules name the remote %s; add it: git remote add %s URL", name,
			    name);
	if (g_str_has_prefix(url, "http://") || g_str_has_prefix(url, "https://") ||
	    g_str_has_prefix(url, "git://"))
		return login_split(way, url, error) &&
		       (url_check(way->url, WORDS("https", "http"), error) ||
			fail_prefix(error, "the remote: "));
	/* As git reads it: a path, unless a colon comes before any slash. */
	way->url = url[strcspn(url, ":/")] == ':' || *url == '~'
			   ? g_strdup(url)
			   : g_canonicalize_filename(url, office_folder(office));
	return true;
}

static GStrv environment(const Office *office, const Login *way)
{
	GStrv env = process_git_environment();

	env = g_environ_setenv(env, "GIT_DIR", git_repository_path(office->repo), true);
	login_configure(&env, "core.hooksPath", "/dev/null");
	login_configure(&env, "core.fsync", "committed");
	/* A listing can miss a branch while refs are being packed. */
	login_configure(&env, "gc.packRefs", "false");
	login_configure(&env, "gc.cruftPacks", "true");
	/* These begin afresh so as to stay small, and a reflog would keep their past. */
	login_configure(&env, "gc.*/reeve/beats*.reflogExpire", "now");
	login_configure(&env, "gc.*/reeve/hosts.reflogExpire", "now");
	if (!way->url)
		return env;
	env = g_environ_setenv(env, "GIT_TERMINAL_PROMPT", "0", true);
	env = g_environ_setenv(env, "GIT_ASKPASS", "", true);
	env = g_environ_setenv(env, "SSH_ASKPASS_REQUIRE", "never", true);
	/* For hooks/pre-receive, when the remote is on this machine. */
	env = g_environ_setenv(env, "REEVE_PUSHER", "reeve", true);
	login_configure(&env, "remote.origin.url", way->url);
	login_configure(&env, "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*");
	login_configure(&env, "http.followRedirects", "false");
	login_configure(&env, "http.lowSpeedLimit", "1");
	login_configure(&env, "http.lowSpeedTime", "30");
	if (url_is_loopback(way->url))
		login_configure(&env, "http.proxy", "");
	login_offer(&env, way, "");
	return env;
}

/* `setsid` leaves SSH no terminal to ask on. `timeout` passes its SIGTERM, and the one that it gets
 * if we die, to all that git has started. */
static bool run(const Office *office, const Login *way, const char *const *arguments,
		unsigned seconds, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) env = environment(office, way);
	g_autofree char *limit = g_strdup_printf("%u", seconds);
	g_autoptr(GError) local = NULL;
	gint64 deadline = clock_steady_ms() + (gint64)seconds * 1000;

	g_strv_builder_add_many(builder, "setsid", "timeout", "-k", "5", limit, "git", NULL);
	g_strv_builder_addv(builder, (const char **)arguments);

	g_auto(GStrv) argv = g_strv_builder_end(builder);
	Spawn spawn = { .argv = (const char **)argv, .env = (const char **)env, .tidies_up = true };
	g_autofree char *output = process_capture(&spawn, NULL, &local);

	if (output)
		return true;
	if (clock_steady_ms() >= deadline)
		return fail(error, ERROR_FAILED, "git %s did not end within %u s", arguments[0],
			    seconds);

	g_autofree char *masked =
		secret_mask(local->message, way->password ? way->password : way->user);
	g_autofree char *line = text_line(g_strdelimit(masked, "\n", ' '), QUOTE_LIMIT);

	return fail(error, ERROR_FAILED, "git %s failed: %s", arguments[0], line);
}

bool git_reach_remote(const Office *office, const char *const *arguments, GError **error)
{
	g_auto(Login) way = { 0 };
	git_oid known;
	bool is_first = branch_tip(&known, office->repo, BRANCH_FETCHED, office->branch, NULL) &&
			git_oid_is_zero(&known);

	return find_way(&way, office, error) &&
	       run(office, &way, arguments, is_first ? FIRST_SECONDS : USUAL_SECONDS, error);
}

bool git_is_up_to_date(const Office *office, const char *const *wanted)
{
	g_auto(Login) way = { 0 };

	/* Only git knows how to reach the others. */
	return find_way(&way, office, NULL) && way.password && !login_is_customised(office->repo) &&
	       listing_is_as_fetched(office->repo, &way, wanted);
}

bool git_in_repo(const Office *office, const char *const *arguments, GError **error)
{
	return run(office, &(Login){ 0 }, arguments, UPKEEP_SECONDS, error);
}
