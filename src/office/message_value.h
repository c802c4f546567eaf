/* The spelling of what follows the colon in a message's header. For message_parse.c. */
#pragma once
#include "base/error.h"

/* Refuses text that holds a character which a reader would not see. */
bool value_check_visible(const char *text, GError **error);
/* The value itself; or, when it is wholly in quotes, what YAML reads there. Always one line. */
char *value_unquote(const char *value, GError **error);
/* Whether the value is written [a, b]. */
bool value_is_bracketed(const char *value);
/* The items of `a, b` or `[a, b]`, with their quotes still on. */
GStrv value_split(const char *value);
