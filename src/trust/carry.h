/* What a host brings along when it is first trusted, or gets another link. */
#pragma once

#include "trust/office.h"

/* Proposals and Reeve's own branches: from a clone's fetched ones, into a new mirror, or back out
 * of it. `former` is this machine's record as it was, or NULL. */
bool carry_branches(Office *office, const Host *former, GError **error);

/* What the last host was holding. Anyone could have written that record, but it can only add doubt.
 */
bool carry_holds(Office *office, GError **error);
