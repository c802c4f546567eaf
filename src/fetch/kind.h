/* What reeve-fetch can fetch. Each kind has a file of its own, and a row in main.c. */
#pragma once
#include "base/json.h"

typedef struct {
	const char *name; /* the source's */
	const json_t *settings;
	const json_t *wishes; /* what the caller asks of this kind; may be NULL */
	const char *cache;    /* a private folder, which exists */
} Errand;

/* Each returns its answer to the caller. No error may hold a secret. */
json_t *imap_fetch(const Errand *errand, GError **error);
json_t *http_fetch(const Errand *errand, GError **error);
json_t *issues_fetch(const Errand *errand, GError **error);
