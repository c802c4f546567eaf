#include "trust/holds.h"

json_t *hold_new(const Change *change, const char *why)
{
	return json_pack("{s:o, s:s, s:s, s:i, s:o}", "path", json_text(change->path), "blob",
			 HEX(&change->new.id), "old_blob", HEX(&change->old.id), "old_mode",
			 (int)change->old.mode, "why", json_text(why));
}

Entry hold_replaced(const json_t *hold)
{
	return (Entry){ .id = repo_parse_id(json_get_text(hold, "old_blob")),
			.mode = (git_filemode_t)json_get_int(hold, "old_mode") };
}

bool holds_add(Store *store, const Change *change, const char *why, GError **error)
{
	return store_run(store, error, "INSERT OR IGNORE INTO holds VALUES (?, ?, ?, ?, ?)",
			 TEXT(change->path), TEXT(HEX(&change->new.id)), TEXT(HEX(&change->old.id)),
			 NUMBER(change->old.mode), TEXT(why));
}

json_t *holds_load(Store *store, GError **error)
{
	return store_rows(store, error, "SELECT * FROM holds");
}

bool holds_restore(Store *store, const json_t *holds, GError **error)
{
	json_each (hold, holds) {
		Change change = { .path = (char *)json_get_text(hold, "path"),
				  .old = hold_replaced(hold),
				  .new.id = repo_parse_id(json_get_text(hold, "blob")) };

		if (change.path && json_get_text(hold, "why") &&
		    !holds_add(store, &change, json_get_text(hold, "why"), error))
			return false;
	}
	return true;
}

bool holds_lift(Store *store, const char *pair, GError **error)
{
	return store_run(store, error, "DELETE FROM holds WHERE blob || ' ' || path = ?",
			 TEXT(pair));
}

static const json_t *find_hold(const json_t *holds, const char *path, const char *blob)
{
	for (size_t i = 0; i < json_array_size(holds); i++) {
		const json_t *row = json_array_get(holds, i);

		if (g_str_equal(json_get_text(row, "path"), path) &&
		    g_str_equal(json_get_text(row, "blob"), blob))
			return row;
	}
	return NULL;
}

/* What one held change replaced may be held as well. */
static void step_back(json_t *hold, const json_t *holds)
{
	for (size_t steps = 0; steps < json_array_size(holds); steps++) {
		const json_t *earlier = find_hold(holds, json_get_text(hold, "path"),
						  json_get_text(hold, "old_blob"));

		if (!earlier)
			return;
		json_object_set(hold, "old_blob", json_object_get(earlier, "old_blob"));
		json_object_set(hold, "old_mode", json_object_get(earlier, "old_mode"));
	}
	json_object_set_new(hold, "old_mode", json_integer(0));
}

json_t *holds_in(const json_t *holds, const git_tree *tree, GError **error)
{
	g_autoptr(json_t) held = json_object();

	json_each (hold, holds) {
		const char *path = json_get_text(hold, "path");
		Entry entry;

		if (!tree_find(&entry, tree, path, error))
			return NULL;
		if (!json_says(hold, "blob", HEX(&entry.id)) || json_object_get(held, path))
			continue;
		json_object_set_new(held, path, json_copy(hold));
		step_back(json_object_get(held, path), holds);
	}
	return holds ? g_steal_pointer(&held) : NULL;
}

git_tree *holds_undo(git_tree *tree, const json_t *held, GError **error)
{
	git_repository *repo = git_tree_owner(tree);
	g_autoptr(GPtrArray) changes = changes_new();
	git_oid id = *git_tree_id(tree);
	const char *path;
	json_t *hold;

	json_object_foreach ((json_t *)held, path, hold) {
		Entry old = hold_replaced(hold), now;

		if (!tree_find(&now, tree, path, error))
			return NULL;
		if (!g_str_has_prefix(path, "outbox/") && !g_str_equal(path, HELD_ALL) &&
		    !entry_equal(&old, &now))
			changes_add(changes, path, NULL, &old);
	}
	return !changes->len || tree_apply(&id, repo, tree, changes, error)
		       ? tree_open(repo, &id, error)
		       : NULL;
}
