/* Saves a mail's attachments under names that are safe whatever the sender wrote. */
#pragma once
#include "base/json.h"
#include "parse/mime.h"

typedef struct {
	int out;
	const char *folder; /* under `out`; made for the first file */
	json_t *list;	    /* gains {name, type, size, path} for each file */
	size_t size;
	bool is_cut; /* one was past a limit, and left out */
} Attachments;

/* Fails only when the file cannot be written. */
bool parse_attachment(Attachments *attachments, GMimePart *part, GError **error);
