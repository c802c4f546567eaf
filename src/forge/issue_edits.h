/* Changing an issue. Each of these may be repeated without harm. ERROR_INVALID and ERROR_NOT_FOUND
 * mean that the forge will not do it. */
#pragma once

#include "forge/forge.h"

bool forge_label_issue(Forge *forge, gint64 issue, const char *label, GError **error);
bool forge_unlabel_issue(Forge *forge, gint64 issue, const char *label, GError **error);
bool forge_set_issue_state(Forge *forge, gint64 issue, const char *state, GError **error);
/* In the place of whoever had it. */
bool forge_assign_issue(Forge *forge, gint64 issue, const char *login, GError **error);
