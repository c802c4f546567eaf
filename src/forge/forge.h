/* GitHub and Gitea behind one table. A failed page is an error, never a shorter list.
 *
 * A pull request is {number, branch, base, state, merge, updated, url}: `state` is open, closed or
 * merged, `merge` is the commit that merging left, and `branch` is absent for one from a fork.
 * An update of a branch is {before, after, login, at}, and `by_pull` where the forge says so. */
#pragma once

#include "base/json.h"
#include "store/store.h"

typedef struct Forge Forge;

/* `store` remembers a rate limit from one process to the next. Both are borrowed. */
Forge *forge_open(const json_t *link, Store *store, GError **error);
void forge_free(Forge *forge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forge, forge_free)

/* Those updated at or after *since, the latest first. Moves *since to where the next listing should
 * begin, which repeats the last minute. `etag`, which may be NULL, carries the last answer's tag in
 * and the new one out; while it holds, the list is empty. */
json_t *forge_list_pulls(Forge *forge, gint64 *since, char **etag, GError **error);

/* Never retried. After a failure, list before trying again. */
json_t *forge_create_pull(Forge *forge, const char *branch, const char *base, const char *title,
			  const char *body, GError **error);
/* Sets any of "title", "body" and "state". ERROR_INVALID means that the forge will not. */
json_t *forge_edit_pull(Forge *forge, gint64 number, const json_t *fields, GError **error);

/* [{login, text, at}], oldest first. */
json_t *forge_list_comments(Forge *forge, gint64 number, GError **error);

/* One page of updates, the latest first. *page starts as NULL, and is NULL again after the last. */
json_t *forge_list_updates(Forge *forge, const char *branch, char **page, GError **error);

/* The token's own account. */
char *forge_login(Forge *forge, GError **error);
/* {private, can_push, of_organisation} */
json_t *forge_describe_repository(Forge *forge, GError **error);
/* {protected, bot_can_move}. The second is null where the forge does not say. */
json_t *forge_describe_branch(Forge *forge, const char *branch, GError **error);
