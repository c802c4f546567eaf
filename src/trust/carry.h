/* What a host brings along when it is first trusted, or gets another link. */
#pragma once

#include "trust/office.h"

/* Proposals and Reeve's own branches: from a clone's fetched ones, into a new mirror, or back out
 * of it. `former` is this machine's record as it was, or NULL. */
bool carry_branches(Office *office, const Host *former, GError **error);

/* Holds the items and switches that the last host was holding, and fails if it was holding a rule.
 * Anyone could have written that record, so it is used only to add doubt. */
bool carry_holds(Office *office, GError **error);
