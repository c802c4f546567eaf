/* What a person's commands do about the remote. Without a link, nothing. */
#pragma once

#include "cli/command.h"

/* A host syncs, and a clone fetches. If that fails it says so, and the last view is used. */
void remote_catch_up(const Office *office);
/* Only the fetch, and its failure is the caller's. */
bool remote_fetch(const Office *office, GError **error);
/* A step for a command that has no office open. */
void remote_catch_up_in(const char *folder, const char *step);

/* What `reeve doctor` should say of the forge in these rules: [{check, result, detail}]. */
json_t *remote_inspect(const json_t *link, const json_t *people, const char *approval,
		       const char *branch, bool is_sensitive, GError **error);
