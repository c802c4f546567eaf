/* Secrets: 0600 files under $XDG_CONFIG_HOME/reeve/secrets, or systemd credentials. */
#pragma once
#include "base/error.h"

/* The value without its final newline. A file that others can read is refused. */
char *secret_read(const char *name, GError **error);
/* The same checks without opening the file, for programs that must not hold the value. */
bool secret_check(const char *name, GError **error);
bool secret_write(const char *name, const char *value, GError **error);
bool secret_remove(const char *name, GError **error);
/* Sorted names. */
GStrv secret_list(void);

/* A copy of `text` with `value` hidden, raw or percent-encoded. `value` may be NULL. */
char *secret_mask(const char *text, const char *value);
