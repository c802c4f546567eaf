/* The host's bare mirror. The rest of Reeve works on its local branches as in a local office, and
 * this keeps them in step with the remote's. The caller holds mirror_lock. */
#pragma once

#include "base/file.h"
#include "trust/office.h"

Fd mirror_lock(const Office *office, GError **error);

bool mirror_fetch(Office *office, GError **error);
/* Moves the mirror's trusted branch to the remote's. With `only_forward`, another history is left
 * alone. */
bool mirror_follow_trusted(Office *office, bool only_forward, GError **error);

/* A remote that `is_new`, or that lacks some of the record that we pushed, is out of date: a branch
 * missing there was not refused, and one left there was not restored. */
bool mirror_mind_gaps(Office *office, bool is_new, GError **error);

/* Takes up what others did to the proposals' branches. Where both sides moved one, the remote wins.
 */
bool mirror_follow_proposals(Office *office, GError **error);

/* The record branches that this host alone writes. */
GStrv mirror_own_branches(const Office *office);
/* Makes a local branch what the remote's is, if the remote has it. */
bool mirror_adopt(Office *office, const char *name, GError **error);
/* Adopts what a lost mirror lacks. Call it before mirror_follow_trusted, which lets work begin. */
bool mirror_restore(Office *office, GError **error);

/* In a guest, takes up what another host or office added to the record of proposals, which a push
 * would overwrite. Call it after mirror_follow_proposals. Fails if both sides added to it. */
bool mirror_follow_record(Office *guest, GError **error);

/* Fails unless the remote's ledger is all ours, and has all that we pushed. */
bool mirror_check_ledger(Office *office, GError **error);

/* Pushes those of the branches that differ, all or none, and only if the remote's are still as they
 * were fetched. */
bool mirror_push(Office *office, const char *const *names, GError **error);
/* The proposals that differ, together with their record. */
bool mirror_push_proposals(Office *office, GError **error);

/* Whether the remote has this branch, at this commit. */
bool mirror_is_published(const Office *office, const char *name, const git_oid *head);
