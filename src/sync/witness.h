/* Asks the forge who made each update of the trusted branch that has not been judged yet. */
#pragma once

#include "forge/forge.h"
#include "trust/office.h"

/* A forge that lags is no error: the change stays pending. */
bool witness(Office *office, Forge *forge, GError **error);

/* Fails, with both cures, when `approval: forge` would prove nothing since the token is an owner's.
 */
bool witness_check_token(Forge *forge, const json_t *people, GError **error);
