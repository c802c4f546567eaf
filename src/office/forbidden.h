/* policies/forbidden.yaml: effects that are never unattended, and always a proposal. An entry is
 * JSON: {channel, action, params, why} or {repo, branch, why}. What it leaves out matches anything.
 */
#pragma once

#include "office/rules.h"

json_t *forbidden_load(const Rules *rules, GPtrArray *problems);

/* Each gives the entry's reason, or NULL when the effect is not on the list. With `params` NULL,
 * only an entry that covers the whole action counts. */
const char *forbidden_action(const json_t *list, const char *channel, const char *action,
			     const json_t *params);
const char *forbidden_push(const json_t *list, const Source *repo, const char *branch);
