/* Stopping takes no commit: a switch deleted in the host's checkout is off at once, and a latch
 * keeps it off until a commit arms it anew. */
#pragma once
#include "trust/office.h"

/* Latches the switch as of the trusted branch's `tip`. */
bool latch_set(const Office *office, const char *name, const git_oid *tip, GError **error);
/* Whether the host's checkout removes the switch, in its files or in a commit not yet pushed. */
bool latch_sees_removal(const Office *office, const char *name, const git_oid *tip);
/* Whether the switch, which `tip` has, is stopped here. Seeing a deletion sets the latch, and
 * seeing a newer arming clears it. In doubt it is stopped. */
bool latch_holds(const Office *office, const char *name, const git_oid *tip);
