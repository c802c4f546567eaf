/* Who may approve what, as the last valid accepted rules had it. Broken rules leave it as it was,
 * or nobody could approve their repair. It is JSON: {approval, people, components}, where
 * `components` gives each one's owner if there are several. `spent` has each `accept ALL` that was
 * obeyed. */
#pragma once

#include "office/rules.h"
#include "trust/office.h"

json_t *authority_of(const Rules *rules);

/* The stored one, or else the one that the host was trusted with. */
json_t *authority_load(Office *office, GError **error);
bool authority_keep(Office *office, const json_t *authority, GError **error);
bool authority_forget(Office *office, GError **error);

/* Takes it from these accepted rules, unless they are broken, and stores it. */
bool authority_renew(json_t *authority, Office *office, const git_tree *accepted, GError **error);

Approval authority_approval(const json_t *authority);

/* The owner of a component, or NULL when any owner will do. `component` may be NULL. */
const char *authority_owner(const json_t *authority, const char *component);
/* Whether `person`, which may be NULL, answers for it. */
bool authority_allows(const json_t *authority, const char *person, const char *component);

/* The component that a path under agents/, arm/ or memory/ belongs to, or NULL. */
char *authority_component_of(const char *path);
