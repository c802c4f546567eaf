/* A table under `each:`, where a row is known by its `id` column, or else by its content. */
#pragma once
#include "source/listing.h"

bool rows_list(Listing *listing, const Scope *scope, GError **error);
/* Writes `folder`/items.json, and with `truncated` a file that says so. */
bool rows_write(const json_t *rows, bool truncated, const char *folder, GError **error);
