/* The items of an http or issues source as they arrive, page by page, up to the caps. */
#pragma once
#include "fetch/kind.h"

typedef struct {
	const Errand *errand;
	const char *secret; /* hidden if a server repeats it; may be NULL */
	GString *lines;
	GHashTable *pages; /* the hashes of those asked for */
	size_t count;
	bool is_truncated;
} Haul;

Haul haul_begin(const Errand *errand, const char *secret);
void haul_clear(Haul *haul);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Haul, haul_clear)

/* Takes one line of JSON, unless that would pass a cap. */
void haul_add(Haul *haul, const char *item);
/* Whether to fetch the page at this address. *error is set when the pages go round in a circle. */
bool haul_wants(Haul *haul, const char *page, GError **error);
/* Writes the items to `table` in the cache, and returns the answer: {truncated}. */
json_t *haul_end(const Haul *haul, GError **error);
