/* A run's effects, in words. */
#pragma once

#include "base/json.h"

/* "proposed 26d95f2c6f05: Change data/board.csv", or "would perform: move ...". */
char *effect_describe(const json_t *effect);
