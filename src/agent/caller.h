/* Calls the model through the gateway, whose address is in the environment. */
#pragma once
#include "agent/dialect.h"

/* The body of a successful answer. Failures that may pass are tried again, a few times. */
json_t *caller_ask(const Dialect *dialect, const json_t *request, GError **error);
