/* Puts mail where a run will find it. Strangers' bytes are parsed only by reeve-parse, in a
 * sandbox of its own that sees just the messages asked for. */
#pragma once
#include "base/json.h"
#include "source/maildir.h"

/* Writes `folder`/<id>.json, with attachments beside it, and returns that JSON.
 * `spool` is a private folder to work in. ERROR_INVALID means that this mail cannot be read. */
json_t *fetch_one(const Mail *mail, const char *folder, const char *spool, GError **error);
/* The same for a whole source, up to its newest FETCH_LIMIT messages. With more than that, a
 * file named `truncated` says so. */
bool fetch_all(const Source *source, const char *folder, const char *spool, GError **error);

enum {
	FETCH_LIMIT = 500,
};
