/* Turns a table into items. */
#pragma once
#include "base/error.h"

/* Reads `table` and `settings.json` in one folder, and writes `items.json` in the other. A table
 * that cannot be read leaves {"error": ...} there. */
bool parse_table(const char *in_path, const char *out_path, GError **error);
