#include "outbox/recipients.h"

#include "outbox/ledger.h"
#include "repo/tree.h"

#define READ_KEY "recipients-read"

static bool add_recipients(const Snapshot *snapshot, const char *blob, GError **error)
{
	Entry entry = { .id = repo_parse_id(blob), .mode = GIT_FILEMODE_BLOB };
	g_autoptr(GBytes) bytes =
		entry_read(snapshot->office->repo, &entry, "an item", MESSAGE_LIMIT, NULL);
	g_autoptr(Message) message =
		bytes ? message_parse(bytes, "an item", snapshot->rules->zone, NULL) : NULL;
	g_auto(GStrv) mailboxes = message ? message_recipients(message) : NULL;

	for (char **mailbox = mailboxes; mailbox && *mailbox; mailbox++)
		if (!store_run(snapshot->office->store, error,
			       "INSERT OR IGNORE INTO recipients VALUES (lower(?))",
			       TEXT(*mailbox)))
			return false;
	return true;
}

static bool catch_up(const Snapshot *snapshot, GError **error)
{
	Store *store = snapshot->office->store;
	g_auto(Transaction) transaction = store_begin(store, error);
	g_autoptr(json_t) rows =
		transaction
			? store_rows(
				  store, error,
				  "SELECT ledger_blob, at FROM items WHERE state = 'sent' AND at >="
				  " coalesce((SELECT value + 0 FROM notes WHERE key = ?), 0) ORDER "
				  "BY at",
				  TEXT(READ_KEY))
			: NULL;
	const json_t *last = json_array_get(rows, json_array_size(rows) - 1);

	json_each (row, rows)
		if (!add_recipients(snapshot, json_get_text(row, "ledger_blob"), error))
			return false;
	return rows &&
	       (!last || store_run(store, error, "REPLACE INTO notes VALUES (?, ?)", TEXT(READ_KEY),
				   NUMBER(json_get_int(last, "at")))) &&
	       store_commit(&transaction, error);
}

GStrv recipients_never_written_to(const Snapshot *snapshot, const Message *message, GError **error)
{
	g_autoptr(GStrvBuilder) strangers = g_strv_builder_new();
	g_auto(GStrv) mailboxes = message_recipients(message);

	/* Without a sound ledger there are only more warnings. */
	ledger_sync(snapshot->office, NULL);
	if (!catch_up(snapshot, error))
		return NULL;
	for (char **mailbox = mailboxes; *mailbox; mailbox++) {
		g_autoptr(json_t) rows = store_rows(
			snapshot->office->store, error,
			"SELECT 1 FROM recipients WHERE mailbox = lower(?)", TEXT(*mailbox));

		if (!rows)
			return NULL;
		if (!json_array_size(rows))
			g_strv_builder_add(strangers, *mailbox);
	}
	return g_strv_builder_end(strangers);
}
