/* Runs reeve-fetch, which alone reaches a source over the network and reads its secrets. */
#pragma once
#include "office/source.h"

/* Returns its answer, of at most 64 MiB. `wishes` are for the source's kind, and may be NULL. */
json_t *fetcher_call(const Source *source, const json_t *wishes, const char *cache, GError **error);
