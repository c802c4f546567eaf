/* What became of each proposal. The branch reeve/proposals is the truth, and keeps every proposed
 * commit reachable; the `proposals` table is its index.
 *
 * A proposal is a JSON object: id, agent, state, head, base, title, key, item, reason, opened,
 * changed and version. Its state is open, approved, refused or withdrawn. Each named host has a
 * record of its own, and the highest version counts. */
#pragma once
#include "base/file.h"
#include "trust/office.h"

/* Whoever makes, ends or reopens a proposal holds this. Hosts only. */
Fd record_lock(const Office *office, GError **error);
char *record_lock_path(const Office *office);
/* Brings the table up to the branch. */
bool record_sync(Office *office, GError **error);
/* Records each proposal as it now stands. `keep`, which may be NULL, is a commit to keep. */
bool record_write(Office *office, const json_t *proposals, const git_oid *keep, GError **error);
/* Records one, in `state`, and keeps its head. */
bool record_change(Office *office, json_t *proposal, const char *state, GError **error);

/* Leaves *out NULL when there is none. */
bool record_get(json_t **out, Office *office, const char *id, GError **error);
/* Of its pull request, which only the primary host knows; else NULL. */
char *record_url(Office *office, const json_t *proposal);
char *record_branch(const json_t *proposal);
git_oid record_id(const json_t *proposal, const char *key);
