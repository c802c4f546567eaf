#include "base/file.h"
#include "cli/command.h"
#include "outbox/item.h"
#include "outbox/journal.h"

static bool list(const Call *call, GError **error)
{
	g_autoptr(GError) trouble = NULL;
	g_autoptr(GPtrArray) items = items_list(call->snapshot, true, &trouble, error);
	g_autoptr(json_t) rows = json_array();

	if (!items)
		return false;
	for (guint i = 0; i < items->len; i++) {
		const Item *item = items->pdata[i];
		g_autofree char *reason = g_strjoin(
			"; ", item->reason ? item->reason : item_states[item->state],
			item->releasable ? "to send it anyway: reeve outbox retry ID" : NULL, NULL);

		if (call->options.json)
			json_array_append_new(rows, item_describe(item));
		else
			table_add(rows, item_states[item->state], item->id,
				  item->reason || item->releasable ? reason : NULL, NULL);
	}
	if (call->options.json)
		print_json(rows);
	else if (items->len)
		print_table(rows);
	else
		print("The outbox is empty.\n");
	return !trouble || fail_with(error, &trouble);
}

static const Item *find(const GPtrArray *items, const char *name, GError **error)
{
	for (guint i = 0; i < items->len; i++) {
		const Item *item = items->pdata[i];

		if (g_str_equal(item->id, name) || g_str_equal(item->path, name))
			return item;
	}
	error_set(error, ERROR_NOT_FOUND, "no item has the id %s; see: reeve outbox", name);
	return NULL;
}

static bool release(Office *office, const Item *item, GError **error)
{
	g_autoptr(json_t) entries = json_pack("[o]", ledger_entry(LEDGER_RELEASED, item->hash));

	/* A person can overrule only a doubt that they were shown. */
	if (!item->hides_hold)
		json_set_text(json_array_get(entries, 0), "blob", item->blob);
	return ledger_append(office, "Release", entries, error);
}

/* A failure hides whatever else keeps the item back. */
static bool report_release(const Snapshot *snapshot, const char *id, GError **error)
{
	g_autoptr(GError) trouble = NULL;
	g_autoptr(GPtrArray) items = items_list(snapshot, false, &trouble, error);
	const Item *item = items ? find(items, id, error) : NULL;

	if (!item)
		return false;
	if (item->state != ITEM_FLAGGED)
		return fail(error, ERROR_INVALID, "%s was released, but is now %s%s%s", id,
			    item_states[item->state], item->reason ? ": " : "",
			    item->reason ? item->reason : "");
	print("Released %s. It leaves with the next tick, or: reeve send\n", id);
	return true;
}

/* An unattended action is in the ledger, and has no file. */
static bool release_action(bool *was_one, Office *office, const char *id, GError **error)
{
	g_autofree char *hash = ledger_hash(id);
	g_autoptr(json_t) rows = store_rows(office->store, error,
					    "SELECT ledger_blob FROM items WHERE hash = ? AND id "
					    "IS NULL AND state IN ('failed', 'unknown')",
					    TEXT(hash));

	*was_one = json_array_size(rows) > 0;
	if (!*was_one)
		return rows != NULL;
	if (!release(office,
		     &(Item){ .hash = hash,
			      .blob = (char *)json_get_text(json_array_get(rows, 0),
							    "ledger_blob") },
		     error))
		return false;
	print("Released %s. It is performed when its component next asks for it.\n", id);
	return true;
}

static bool retry(const Call *call, GError **error)
{
	Office *office = call->office;

	if (!office_require_host(office, error))
		return false;
	if (!office_is_primary(office))
		return fail(error, ERROR_INVALID,
			    "only the primary host keeps the ledger; retry there");

	g_autofree char *path = journal_lock_path(office->host);
	g_auto(Fd) lock = file_lock(path, true, error);
	g_autoptr(GError) trouble = NULL;
	g_autoptr(GPtrArray) items =
		lock >= 0 && ledger_sync(office, error) && journal_settle(office, error)
			? items_list(call->snapshot, true, &trouble, error)
			: NULL;
	bool was_action = false;

	if (items && !release_action(&was_action, office, call->args[1], error))
		return false;
	if (was_action)
		return true;

	const Item *item = items ? find(items, call->args[1], error) : NULL;

	if (!item)
		return false;
	if (!item->releasable && item->state != ITEM_FLAGGED)
		return fail(error, ERROR_INVALID, "%s is %s, and a retry cannot change that%s%s",
			    item->id, item_states[item->state], item->reason ? ": " : "",
			    item->reason ? item->reason : "");
	return release(office, item, error) && report_release(call->snapshot, item->id, error);
}

bool cmd_outbox(Call *call, GError **error)
{
	if (!call->args[0])
		return list(call, error);
	if (!g_str_equal(call->args[0], "retry") || !call->args[1])
		return fail(error, ERROR_USAGE, "usage: reeve outbox [retry ID]");
	return retry(call, error);
}
