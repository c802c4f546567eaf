/* Indexes the files at the top of outbox/: their content, and when that content reached the
 * trusted branch. Content that was there when the host was trusted has arrived = 0. */
#pragma once
#include "base/clock.h"
#include "trust/snapshot.h"

enum {
	/* An approval older than this is stale. */
	ARRIVAL_FRESH = 72 * HOUR,
};

/* Call after ledger_sync, so that sent items need no dating. */
bool arrival_sync(const Snapshot *snapshot, GError **error);
