/* The steps that trust/sync.h names, for a host that has a link. */
#pragma once

#include "trust/office.h"

/* `words` starts with the step. */
bool steps_take(Office *office, char **words, GError **error);
