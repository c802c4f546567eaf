#include "repo/login.h"

#include "base/process.h"
#include "base/secret.h"

#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config_iterator, git_config_iterator_free)

void login_clear(Login *login)
{
	g_free(login->url);
	g_free(login->user);
	g_free(login->password);
}

/* Not by git_remote_lookup, which leaks in libgit2 1.5. Of several values, git uses the first. */
static char *read_remote(git_repository *repo, const char *name, const char *key)
{
	g_autofree char *full = g_strconcat("remote.", name, ".", key, NULL);
	g_autoptr(git_config) config = NULL;
	g_autoptr(git_config_iterator) entries = NULL;
	git_config_entry *entry;

	return git_repository_config_snapshot(&config, repo) == 0 &&
			       git_config_multivar_iterator_new(&entries, config, full, NULL) ==
				       0 &&
			       git_config_next(&entry, entries) == 0
		       ? g_strdup(entry->value)
		       : NULL;
}

char *login_find_url(git_repository *repo, const char *name)
{
	static const char head[] = "url.", tail[] = ".insteadof";
	g_autofree char *url = read_remote(repo, name, "url"), *base = NULL;
	g_autoptr(git_config) config = NULL;
	g_autoptr(git_config_iterator) entries = NULL;
	git_config_entry *entry;
	size_t longest = 0;

	if (!url || git_repository_config_snapshot(&config, repo) < 0 ||
	    git_config_iterator_new(&entries, config) < 0)
		return NULL;
	while (git_config_next(&entry, entries) == 0) {
		if (!g_str_has_prefix(entry->name, head) ||
		    !g_str_has_suffix(entry->name + strlen(head), tail) || !entry->value ||
		    !g_str_has_prefix(url, entry->value) || strlen(entry->value) <= longest)
			continue;
		longest = strlen(entry->value);
		g_free(base);
		base = g_strndup(entry->name + strlen(head),
				 strlen(entry->name) - strlen(head) - strlen(tail));
	}
	return g_strconcat(base ? base : "", url + longest, NULL);
}

bool login_is_customised(git_repository *repo)
{
	g_auto(GStrv) variables = g_listenv();
	g_autoptr(git_config) config = NULL;
	g_autoptr(git_config_iterator) entries = NULL;
	git_config_entry *entry;

	for (char **name = variables; *name; name++)
		if (g_str_has_prefix(*name, "GIT_") &&
		    g_regex_match_simple("^GIT_(CONFIG(?!_NOSYSTEM)|SSL|HTTP|PROXY)", *name, 0, 0))
			return true;
	/* Not by git_config_iterator_glob_new, which leaks in libgit2 1.5. */
	if (git_repository_config_snapshot(&config, repo) < 0 ||
	    git_config_iterator_new(&entries, config) < 0)
		return true;
	while (git_config_next(&entry, entries) == 0)
		if (g_str_has_prefix(entry->name, "url.") || g_str_has_prefix(entry->name, "http."))
			return true;
	return false;
}

bool login_split(Login *login, const char *url, GError **error)
{
	g_autoptr(GUri) uri =
		g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_PARSE_RELAXED, NULL);

	/* An @ left in the host would be part of the password. */
	if (!uri || !g_uri_get_host(uri) || strchr(g_uri_get_host(uri), '@'))
		return fail(error, ERROR_INVALID,
			    "the remote's URL cannot be read; see: git remote -v");
	login->url = g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO);
	login->user = g_strdup(g_uri_get_user(uri));
	login->password = g_strdup(g_uri_get_password(uri));
	return true;
}

void login_configure(GStrv *env, const char *key, const char *value)
{
	const char *before = g_environ_getenv(*env, "GIT_CONFIG_COUNT");
	unsigned count = before ? (unsigned)g_ascii_strtoull(before, NULL, 10) : 0;
	g_autofree char *key_name = g_strdup_printf("GIT_CONFIG_KEY_%u", count);
	g_autofree char *value_name = g_strdup_printf("GIT_CONFIG_VALUE_%u", count);
	g_autofree char *total = g_strdup_printf("%u", count + 1);

	*env = g_environ_setenv(*env, key_name, key, true);
	*env = g_environ_setenv(*env, value_name, value, true);
	*env = g_environ_setenv(*env, "GIT_CONFIG_COUNT", total, true);
}

static void configure_in(GStrv *env, const char *section, const char *scope, const char *name,
			 const char *value)
{
	g_autofree char *key = g_strconcat(section, ".", scope, name, NULL);

	login_configure(env, key, value);
}

char *login_header(const Login *login)
{
	g_autofree char *pair = g_strconcat(login->user, ":", login->password, NULL);
	g_autofree char *coded = g_base64_encode((const guchar *)pair, strlen(pair));

	return g_strconcat("Authorization: Basic ", coded, NULL);
}

void login_offer(GStrv *env, const Login *login, const char *scope)
{
	if (!login->password) {
		if (login->user)
			configure_in(env, "credential", scope, "username", login->user);
		return;
	}

	g_autofree char *header = login_header(login);

	configure_in(env, "http", scope, "extraHeader", header);
	/* The header would go wherever a redirect led. */
	configure_in(env, "http", scope, "followRedirects", "false");
	/* A refused token must not fall back on the owner's own login. */
	configure_in(env, "credential", scope, "helper", "");
}

static void hide(GStrv *env, Login *login, const char *url)
{
	if (!url || !(g_str_has_prefix(url, "http://") || g_str_has_prefix(url, "https://")) ||
	    !login_split(login, url, NULL) || !login->password)
		return;

	g_autofree char *scope = g_strconcat(login->url, ".", NULL);

	configure_in(env, "url", scope, "insteadOf", url);
	login_offer(env, login, scope);
}

bool login_reach(git_repository *repo, const char *name, bool pushes, const char *const *argv,
		 GError **error)
{
	g_auto(GStrv) env = process_git_environment();
	g_autofree char *push_url = pushes ? read_remote(repo, name, "pushurl") : NULL;
	g_autofree char *url = read_remote(repo, name, "url");
	g_auto(Login) login = { 0 };
	g_autoptr(GError) local = NULL;

	hide(&env, &login, push_url ? push_url : url);

	const char *work = git_repository_workdir(repo);
	Spawn spawn = { .argv = argv,
			.env = (const char **)env,
			.folder = work ? work : git_repository_path(repo) };
	g_autofree char *output = process_capture(&spawn, NULL, &local);
	g_autofree char *masked = output ? NULL : secret_mask(local->message, login.password);

	return output || fail(error, ERROR_FAILED, "%s", masked);
}
