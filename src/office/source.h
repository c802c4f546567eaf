/* An input that Reeve fetches for agents, as policies/sources.yaml declares it. */
#pragma once
#include "office/catalog.h"

typedef struct {
	char *name;
	char *path;	  /* of a Maildir */
	bool trusted;	  /* no stranger writes to it */
	bool public;	  /* nothing in it is sensitive */
	gint64 min_items; /* with fewer it counts as dead */
	gint64 max_age;	  /* likewise with nothing newer than this many seconds; 0 for no limit */
} Source;

extern const CatalogKind source_kind;
