/* Reading a repository's issues, without its pull requests. */
#pragma once
#include "forge/forge.h"

/* One page, the newest first, of {number, title, body, state, labels, assignees, author, created,
 * updated, closed, url}. `state` is open, closed or all. *page starts as NULL, and is NULL again
 * after the last. */
json_t *forge_list_issues(Forge *forge, const char *state, char **page, GError **error);
