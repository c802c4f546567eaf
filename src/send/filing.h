/* Puts the copies of sent mail into each channel's `sent` folder, over IMAP. */
#pragma once

#include "trust/snapshot.h"

/* Fails if any copy is left; the mail itself has gone all the same. */
bool filing_run(const Snapshot *snapshot, bool patient, GError **error);
