/* Which signatures prove a change, under `approval: signature`. */
#pragma once

#include "trust/trial.h"

/* `component` is the one whose owner must have signed, or NULL for any owner. */
bool signed_by_owner(bool *out, const Trial *trial, const Change *change, const char *component,
		     GError **error);
