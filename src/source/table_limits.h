/* What a table may hold. Whoever takes it keeps it all in memory. */
#pragma once
#include "base/file.h"

enum {
	TABLE_BYTES = 64 * MIB,
	TABLE_ITEMS = 200000,
	TABLE_VALUES = 3000000,
	/* As items.json, where every item repeats the names of the columns. */
	TABLE_JSON_BYTES = 256 * MIB,
};
