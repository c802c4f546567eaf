/* Patterns over office paths. `*`, `?` and `[a-z]` stay inside one name; `**` crosses folders. */
#pragma once
#include "base/error.h"

/* The pattern in its one spelling: no leading "./", and a trailing slash means all below. */
char *pattern_normalise(const char *pattern, GError **error);
/* Whether any of the patterns matches the path. */
bool pattern_matches(const char *const *patterns, const char *path);
/* The same as a TreeFilter, which takes a folder if any could match something inside it. */
bool pattern_filter(const char *path, bool is_folder, const void *patterns);
/* Whether it is sure that all that `pattern` matches, one of `patterns` matches too. */
bool pattern_within(const char *const *patterns, const char *pattern);

/* Fills in {from} and {from_domain}, as literal text in lower case. NULL when the pattern needs
 * them and the address cannot be a file's name. */
char *pattern_bind(const char *pattern, const char *from);
