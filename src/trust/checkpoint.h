/* A copy, in the host's folder, of where judging stands. Git alone cannot give the same verdicts
 * twice: it does not say which commits the branch once pointed at, nor that it was rewritten. */
#pragma once

#include "trust/office.h"

/* The commit where judging resumes when the store is new: the copy's, or the host's first. */
bool checkpoint_commit(git_oid *out, const Office *office, GError **error);

/* Fills a new store from the copy, or else from the host's record. */
bool checkpoint_restore(Office *office, GError **error);

/* Does nothing on a host that has only ever known `approval: branch`. */
bool checkpoint_save(Office *office, const git_oid *judged, GError **error);
