/* SSH signatures on commits, verified by `ssh-keygen -Y`. */
#pragma once

#include "base/json.h"
#include "repo/repo.h"

/* Points *person at the name, in `people`, whose key signed the commit; NULL when nobody's did.
 * Fails only when it cannot tell. */
bool signature_find_signer(const char **person, git_repository *repo, const git_oid *commit,
			   const json_t *people, GError **error);
