#pragma once

#include "cli/command.h"

/* A proposal's public JSON. */
json_t *proposals_describe(Office *office, const json_t *proposal);

/* If the first argument names a proposal in another repository, makes that the call's office. */
bool proposals_locate(Call *call, GError **error);
