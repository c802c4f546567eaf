#include "fetch/imap_index.h"

#include "base/clock.h"
#include "base/text.h"
#include "source/identity.h"
#include "source/mail.h"

enum {
	INDEX_LIMIT = 64 * MIB,
	/* So that a command stays under the 8,000 bytes that servers are asked to take. */
	BATCH = 500,
	SAVE_EVERY_MS = 10 * 1000,
};

typedef struct {
	const Folder *folder;
	const char *source;
	char *path, *owner;
	GHashTable *rows;    /* UID to its row */
	GHashTable *partial; /* UID to the GChecksum that waits for its body */
	/* After a move to another server, a mail's time of arrival may be that of the move. */
	gint64 renumbered;
	bool is_changed;
} Index;

static void index_clear(Index *index)
{
	g_free(index->path);
	g_free(index->owner);
	g_hash_table_unref(index->rows);
	g_hash_table_unref(index->partial);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Index, index_clear)

static void drop_row(void *row)
{
	json_decref(row);
}

static void *key_of(gint64 uid)
{
	return GSIZE_TO_POINTER((gsize)uid);
}

static gint64 uid_at(const GArray *uids, guint place)
{
	return g_array_index(uids, gint64, place);
}

static void load(Index *index)
{
	g_autoptr(GBytes) bytes = file_read(AT_FDCWD, index->path, INDEX_LIMIT, NULL);
	g_autoptr(json_t) saved = bytes ? json_parse_bytes(bytes, index->path, NULL) : NULL;

	index->is_changed = !json_says(saved, "owner", index->owner);
	index->renumbered =
		saved && index->is_changed ? clock_now() : json_get_int(saved, "renumbered");
	json_each (row, index->is_changed ? NULL : json_object_get(saved, "mails"))
		if (json_is_string(json_array_get(row, 1)))
			g_hash_table_insert(index->rows,
					    key_of(json_integer_value(json_array_get(row, 0))),
					    json_incref(row));
}

static json_t *list_rows(const Index *index, const GArray *uids, bool with_stopgaps)
{
	json_t *rows = json_array();

	for (guint i = 0; i < uids->len; i++) {
		json_t *row = g_hash_table_lookup(index->rows, key_of(uid_at(uids, i)));

		if (json_is_string(json_array_get(row, 1)) &&
		    (with_stopgaps || json_integer_value(json_array_get(row, 3)) >= 0))
			json_array_append(rows, row);
	}
	return rows;
}

static bool save(const Index *index, const GArray *uids, GError **error)
{
	g_autoptr(json_t) saved =
		json_pack("{s:s, s:I, s:o}", "owner", index->owner, "renumbered",
			  (json_int_t)index->renumbered, "mails", list_rows(index, uids, false));
	g_autofree char *text = json_line(saved);

	return file_save(index->path, text, error);
}

static void add_row(Index *index, gint64 uid, const char *id, gint64 arrived, gint64 size)
{
	g_hash_table_insert(index->rows, key_of(uid),
			    json_pack("[I, s?, I, I]", (json_int_t)uid, id, (json_int_t)arrived,
				      (json_int_t)size));
}

static gint64 find_arrival(const Index *index, const Reply *reply)
{
	const char *quoted = reply_after(reply, "INTERNALDATE");
	g_autofree char *text =
		quoted && *quoted ? g_strndup(quoted + 1, strcspn(quoted + 1, "\"")) : NULL;
	gint64 arrived = identity_time(text);
	g_autofree char *date = arrived <= index->renumbered
					? identity_field(reply->section->str, "Date", false)
					: NULL;
	gint64 written = identity_time(date);

	arrived = arrived ? arrived : clock_now();
	return written ? MIN(written, arrived) : arrived;
}

static void hear_header(const Reply *reply, void *data)
{
	Index *index = data;
	gint64 uid = reply_number(reply, "UID");
	bool needs_body;

	if (!uid || !reply->section)
		return;

	g_autoptr(GChecksum) identity =
		identity_begin(&needs_body, index->source, reply->section->str);
	gint64 size = reply_number(reply, "RFC822.SIZE");

	needs_body = needs_body && size <= MAIL_BYTES_LIMIT;

	g_autofree char *id = needs_body ? NULL : identity_finish(identity);

	add_row(index, uid, id, find_arrival(index, reply), size);
	if (needs_body)
		g_hash_table_insert(index->partial, key_of(uid), g_steal_pointer(&identity));
}

/* A refusal leaves some without a row, which the caller finds. */
static bool ask_headers(Index *index, const gint64 *uids, guint count, GError **error)
{
	g_autoptr(GString) command = g_string_new("UID FETCH");
	g_autoptr(GError) local = NULL;

	for (guint i = 0; i < count; i++)
		g_string_append_printf(command, "%c%" G_GINT64_FORMAT, i ? ',' : ' ', uids[i]);
	g_string_append(command,
			" (UID INTERNALDATE RFC822.SIZE BODY.PEEK[HEADER.FIELDS (" IDENTITY_FIELDS
			")])");
	return session_ask(index->folder->session, command->str, hear_header, index, &local) ||
	       error_is(local, ERROR_INVALID) || fail_with(error, &local);
}

static void add_stopgap(Index *index, gint64 uid)
{
	g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, uid);
	g_autofree char *id = text_hash(MAIL_ID_DIGITS, index->owner, number, NULL);

	add_row(index, uid, id, clock_now(), -1);
}

static bool add_body(Index *index, gint64 uid, GChecksum *identity, GError **error)
{
	g_autoptr(GBytes) body = NULL;
	g_autoptr(GError) local = NULL;

	if (!folder_read(&body, index->folder, uid, "TEXT", &local)) {
		add_stopgap(index, uid);
		return error_is(local, ERROR_INVALID) || fail_with(error, &local);
	}
	if (!body)
		return true;
	if (g_bytes_get_size(body))
		identity_add_body(identity, g_bytes_get_data(body, NULL), g_bytes_get_size(body));

	g_autofree char *id = identity_finish(identity);

	json_array_set_new(g_hash_table_lookup(index->rows, key_of(uid)), 1, json_string(id));
	return true;
}

/* One mail that the server chokes on must not hide the others of its batch. */
static bool complete(Index *index, gint64 uid, GError **error)
{
	if (!g_hash_table_contains(index->rows, key_of(uid)) && !ask_headers(index, &uid, 1, error))
		return false;

	GChecksum *identity = g_hash_table_lookup(index->partial, key_of(uid));

	if (g_hash_table_contains(index->rows, key_of(uid)))
		return !identity || add_body(index, uid, identity, error);

	g_autofree char *query = g_strdup_printf("UID %" G_GINT64_FORMAT, uid);
	g_autoptr(GArray) found = folder_search(index->folder, query, error);

	if (found && found->len)
		add_stopgap(index, uid);
	return found != NULL;
}

static bool learn_batch(Index *index, const gint64 *uids, guint count, GError **error)
{
	g_hash_table_remove_all(index->partial);
	if (!ask_headers(index, uids, count, error))
		return false;
	for (guint i = 0; i < count; i++)
		if (!complete(index, uids[i], error))
			return false;
	return true;
}

/* Saves as it goes, so that a slow server's first look gets further each time. */
static bool learn(Index *index, const GArray *uids, GError **error)
{
	g_autoptr(GArray) unknown = g_array_new(false, false, sizeof(gint64));
	gint64 saved = clock_steady_ms();

	for (guint i = 0; i < uids->len; i++)
		if (!g_hash_table_contains(index->rows, key_of(uid_at(uids, i))))
			g_array_append_vals(unknown, &g_array_index(uids, gint64, i), 1);
	index->is_changed |= unknown->len || g_hash_table_size(index->rows) != uids->len;
	for (guint i = 0; i < unknown->len; i += BATCH) {
		if (!learn_batch(index, &g_array_index(unknown, gint64, i),
				 MIN(BATCH, unknown->len - i), error)) {
			save(index, uids, NULL);
			return false;
		}
		if (clock_steady_ms() - saved < SAVE_EVERY_MS)
			continue;
		if (!save(index, uids, error))
			return false;
		saved = clock_steady_ms();
	}
	return !index->is_changed || save(index, uids, error);
}

json_t *index_describe(const Folder *folder, const GArray *uids, const Errand *errand,
		       GError **error)
{
	const json_t *settings = errand->settings;
	g_auto(Index) index = {
		.folder = folder,
		.source = errand->name,
		.path = g_build_filename(errand->cache, "index.json", NULL),
		.owner = text_hash(MAIL_ID_DIGITS, errand->name, json_get_text(settings, "url"),
				   json_get_text(settings, "user"),
				   json_get_text(settings, "folder"), folder->validity, NULL),
		.rows = g_hash_table_new_full(NULL, NULL, NULL, drop_row),
		.partial = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_checksum_free),
	};

	load(&index);
	return learn(&index, uids, error) ? list_rows(&index, uids, true) : NULL;
}
