/* The table sources: csv, json, http and issues. Strangers' bytes are parsed only by reeve-parse,
 * in its sandbox, and only reeve-fetch reaches the network. */
#pragma once
#include "office/source.h"

#include <git2.h>

/* An array of objects with string values. `office` is the trusted commit's tree, for a path in the
 * office. `cache` is a private folder to work in, of which nothing is left afterwards.
 * Fails when the source is dead: unreadable, malformed, or outside min_items or max_age.
 * *truncated says that a cap left items out. */
json_t *table_fetch(bool *truncated, const Source *source, const git_tree *office,
		    const char *cache, GError **error);
