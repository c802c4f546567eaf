/* Installing the office's hooks/ as copies, so that checking out a branch cannot change what runs.
 */
#pragma once

#include "cli/command.h"

/* From the accepted rules. A hook that Reeve did not put there is left, and named. */
bool hooks_install(const Snapshot *snapshot, GError **error);
