/* The user's own `git`, run on office->repo as a child with a deadline. libgit2 1.5 has no
 * timeouts, and ignores SSH's configuration and credential helpers. */
#pragma once

#include "trust/office.h"

/* In `arguments`, the remote is called "origin". No secret is in them, or in the error. */
bool git_reach_remote(const Office *office, const char *const *arguments, GError **error);

/* True if a fetch of these refs, as sync/listing.h names them, is known to bring nothing. */
bool git_is_up_to_date(const Office *office, const char *const *wanted);

/* For work that needs no remote. */
bool git_in_repo(const Office *office, const char *const *arguments, GError **error);
