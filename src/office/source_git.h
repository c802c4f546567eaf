#pragma once

#include <stdbool.h>

/* Whether two addresses differ only in scheme, login, port, case or a final ".git". */
bool git_addresses_match(const char *a, const char *b);

/* Whether the rules may call a branch of another repository so. */
bool git_branch_is_plain(const char *name);
