/* Content on the trusted branch that lacks proof. A hold is {path, blob, why, old_blob, old_mode}:
 * `old` is what it replaced, which stays in force. */
#pragma once

#include "repo/tree.h"
#include "store/store.h"

/* In the place of a path: the branch was rewritten, and `old_blob` is its last proven tree. */
#define HELD_ALL "ALL"

/* The name under which a path is held: itself, unless it is not UTF-8. */
char *hold_key(const char *path);

json_t *hold_new(const Change *change, const char *why);
Entry hold_replaced(const json_t *hold);

bool holds_add(Store *store, const Change *change, const char *why, GError **error);
json_t *holds_load(Store *store, GError **error);
bool holds_restore(Store *store, const json_t *holds, GError **error);
/* `pair` is a blob's id, a space and the path. */
bool holds_lift(Store *store, const char *pair, GError **error);

/* Those whose content `tree` has, by path, each with `old` as the last proven content. */
json_t *holds_in(const json_t *holds, const git_tree *tree, GError **error);

/* The tree with each held rule as it last stood proven. Held outbox items stay. */
git_tree *holds_undo(git_tree *tree, const json_t *held, GError **error);
