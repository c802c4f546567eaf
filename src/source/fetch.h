/* Puts mail where a run will find it. Strangers' bytes are parsed only by reeve-parse, in a
 * sandbox of its own that sees just the messages asked for. */
#pragma once
#include "source/listing.h"

/* Copies one mail to `spool`, a private folder to work in, or marks it as gone.
 * ERROR_INVALID means that the fault is this mail's. */
bool fetch_spool(Listing *listing, Mail *mail, const char *spool, GError **error);
/* Then writes `folder`/<id>.json, with attachments beside it, and returns that JSON. */
json_t *fetch_one(const Mail *mail, const char *folder, const char *spool, GError **error);
/* The same for a whole source, up to its newest FETCH_LIMIT messages. With more than that, a
 * file named `truncated` says so. */
bool fetch_all(const Source *source, const char *cache, const char *folder, const char *spool,
	       GError **error);

enum {
	FETCH_LIMIT = 500,
};
