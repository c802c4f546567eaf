/* Judging the trusted branch's new commits in order, each under the `approval:` that was accepted
 * before it. The caller holds a transaction. */
#pragma once

#include "trust/office.h"

/* Moves *judged as far toward `tip` as there is proof to go by. It stops short while the forge
 * lags, and stays put while a branch that needs proof is rewritten. */
bool advance(git_oid *judged, Office *office, const git_oid *tip, GError **error);

/* One step under `approval: branch`, where to be on the branch is the proof. It adds the
 * Reeve-Accept lines that it obeys to `accepted`, which may be NULL. `candidates` is for
 * slip_judge. */
bool advance_unproven(json_t *accepted, Office *office, const git_oid *before, const git_oid *after,
		      json_t **candidates, GError **error);
