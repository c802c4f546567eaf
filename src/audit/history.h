/* The trusted branch's past, one update at a time, with who is known to have made
 * each. */
#pragma once

#include "trust/snapshot.h"

/* As `proof`: the host has published no verdict on it yet. */
#define PROOF_AWAITED "none yet"

/* [{before, after, at, by, proof, held, accepted}], oldest first, up to the time `until`. `by` is a
 * person's name or a login, and is absent when nobody is known. `held` lists paths, and `accepted`
 * the Reeve-Accept lines that the host obeyed. */
json_t *history_read(const Snapshot *snapshot, gint64 until, GError **error);

bool history_holds(const json_t *step, const char *path);
