/* Which of comma, semicolon, tab and bar divides a table's columns. */
#pragma once
#include "base/error.h"

/* `text` starts on `line`. Gives 0 when two of them would do. */
char separator_find(const char *text, size_t line, GError **error);
