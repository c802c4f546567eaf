/* The branch reeve/approvals: the host's testimony of who made each update, for `reeve audit`. No
 * host takes it as proof, since anyone who can push could write it. An entry is an update with
 * {proof, person, held, accepted}; or {holds}, all that was held at that moment; or {vouched}, the
 * commit that a host was trusted at. */
#pragma once

#include "trust/snapshot.h"

#define APPROVALS_BRANCH "reeve/approvals"

/* Appends the verdicts that are new. */
bool approvals_publish(const Snapshot *snapshot, GError **error);

/* The entries, oldest first. */
json_t *approvals_read(git_repository *repo, const char *space, GError **error);
