#pragma once

#include "cli/command.h"

/* A proposal's public JSON. */
json_t *proposals_describe(Office *office, const json_t *proposal);
