/* Runs reeve-parse in a sandbox of its own, which sees only `spool`. */
#pragma once

#include "sandbox/sandbox.h"

/* `kind` is "mail" or "table". Returns the dead sandbox, whose /out has the result. */
Sandbox *parser_run(const char *kind, const char *spool, GError **error);
