/* JSON whose numbers keep every digit. jansson refuses large integers and rounds fractions, so it
 * is given each number's place in the text instead of the number. */
#pragma once
#include "base/json.h"

typedef struct {
	const char *text; /* borrowed */
	json_t *root;	  /* an integer in it is an offset into `text` */
} Document;

void document_clear(Document *document);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Document, document_clear)

/* `line` is the one that `text` starts on. No error quotes the text. */
bool document_parse(Document *out, const char *text, size_t line, GError **error);
/* The value at a path such as "data.rows", or NULL. */
json_t *document_find(const Document *document, const char *path);
/* The array at `path`, or with NULL the whole document if that is one. */
json_t *document_items(const Document *document, const char *path, GError **error);

/* Appends a value as JSON on one line. */
void document_write(GString *out, const Document *document, json_t *value);
/* A string as it is, "" for null and NULL, and anything else as JSON. */
char *document_text(const Document *document, json_t *value);

/* Appends valid UTF-8 as a JSON string. */
void document_quote(GString *out, const char *text);
