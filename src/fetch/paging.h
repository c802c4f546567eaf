/* Where an http source's next page is. */
#pragma once
#include "source/table_json.h"

typedef struct {
	const char *url;
	const char *links; /* its Link headers, joined */
	const Document *body;
	size_t items;
	gint64 index; /* from 0 */
} Page;

char *paging_first(const json_t *settings);
/* Leaves *out NULL after the last page. Refuses an address of another origin than the source's. */
bool paging_next(char **out, const Page *page, const json_t *settings, GError **error);
