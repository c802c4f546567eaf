/* UTF-8 text from people, agents and strangers. Returned strings belong to the caller. */
#pragma once
#include "base/error.h"

/* A saved file as text: no byte-order mark, LF line ends. Fails unless it is UTF-8. */
char *text_decode(GBytes *bytes, GError **error);
/* Any bytes as text, with U+FFFD for what is not UTF-8. For reports and logs. */
char *text_salvage(const void *data, size_t size);
/* At most `limit` bytes, never ending inside a character. */
char *text_cut(const char *text, size_t limit);

/* True for NULL, and for text with nothing that a person could see. */
bool text_is_blank(const char *text);
/* The first character that could hide or reorder text, or 0. Tabs and line ends pass. */
gunichar text_find_invisible(const char *text);
/* Spells out every character that a terminal would obey or hide, but tabs and newlines. */
char *text_printable(const char *text);
/* The same on a single line of at most `limit` bytes, marked where it is cut. */
char *text_line(const char *text, size_t limit);

/* Whether this matches [a-z][a-z0-9-]*, in at most 64 characters. */
bool text_is_name(const char *text);
/* The end of an "unknown name" message: `; did you mean "x"?`, or else the known names. */
char *text_suggest(const char *word, const char *const *known);

/* The first `digits` hex digits of SHA-256 over a NULL-ended list, with the parts kept apart. */
char *text_hash(size_t digits, const char *first, ...) G_GNUC_NULL_TERMINATED;
/* Unpredictable hex digits, at most 64. */
char *text_random(size_t digits);
