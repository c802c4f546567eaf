/* Turning a harvest into findings: what each proposal holds, and what makes it the same again. */
#pragma once

#include "run/harvest.h"

/* Of Finding. The edits are stored as blobs, except in a simulation. */
GPtrArray *findings_make(const Run *run, const Harvest *harvest, GError **error);
