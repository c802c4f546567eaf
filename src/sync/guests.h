/* The steps of trust/sync.h for another repository, in which agents propose or push. */
#pragma once

#include "trust/office.h"

/* `words` starts with the step. */
bool guests_take_step(Office *office, const char *source, char **words, GError **error);

/* Reads people's decisions in each one that has a proposal open. */
bool guests_sync_all(Office *office, GError **error);
