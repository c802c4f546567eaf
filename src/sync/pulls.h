/* Keeping pull requests and proposals in step. Only the primary host does. The `pulls` table is
 * what was last known of each: its number, its state, and the head that its body describes. */
#pragma once

#include "forge/forge.h"
#include "trust/snapshot.h"

/* Refuses the proposals whose pull requests people have closed, and deletes their branches. */
bool pulls_read(const Snapshot *snapshot, Forge *forge, GError **error);

/* Whether pulls_write has anything to do. */
bool pulls_are_behind(bool *out, Office *office, GError **error);

/* Opens, reopens, rewrites and closes them. Call pulls_read first, so that none is opened twice. */
bool pulls_write(const Snapshot *snapshot, Forge *forge, GError **error);
