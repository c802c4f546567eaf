#pragma once

#include "cli/command.h"

/* Makes this machine the host of the office in `folder`. It may be repeated. */
bool trust_office(const char *folder, const Options *options, GError **error);
