/* Keeps a login out of argument lists. Git hands a remote's URL to its helper as an argument, for
 * anyone on the machine to see, so the login goes through the environment instead. */
#pragma once
#include "repo/repo.h"

typedef struct {
	char *url; /* without a login */
	char *user, *password;
} Login;

void login_clear(Login *login);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Login, login_clear)

/* Where git would fetch this remote from, or NULL. */
char *login_find_url(git_repository *repo, const char *name);
/* Whether its settings may have git reach a URL in another way than libcurl would: at another
 * address, through a proxy, or with other certificates. */
bool login_is_customised(git_repository *repo);
bool login_split(Login *login, const char *url, GError **error);

/* HTTP's header for a login that has a password. */
char *login_header(const Login *login);
/* Adds one setting of git's to an environment. */
void login_configure(GStrv *env, const char *key, const char *value);
/* Has git use this login. `scope` is "" for every URL, or else one URL and a dot. */
void login_offer(GStrv *env, const Login *login, const char *scope);

/* Runs a command of git's that reaches the remote `name` of a person's own repository. */
bool login_reach(git_repository *repo, const char *name, bool pushes, const char *const *argv,
		 GError **error);
