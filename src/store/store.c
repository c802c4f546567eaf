#include "store/store.h"

#include "base/clock.h"
#include "base/file.h"
#include "store/schema.h"

#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#define DAMAGED_PREFIX "reeve.db.damaged-"

enum {
	BUSY_LIMIT_MS = 30 * 1000,
	/* The first process to open the database reads all of its log, so keep that short. */
	LOG_PAGES = 128,
	PAGE_BYTES = 4096,
	/* What a nested transaction may change before its undo log goes to a file. */
	UNDO_IN_MEMORY = 512 * KIB,
};

struct Store {
	sqlite3 *db;
	char *path; /* NULL in memory */
	ino_t inode;
	GHashTable *statements;
	bool set_aside;
	unsigned depth; /* of transactions */
};

/* The inode tells whether another process has already done so. */
static void set_aside(Store *store)
{
	static const char *const suffixes[] = { "-wal", "-shm", "" };
	gint64 now = clock_now();
	struct stat status;

	store->set_aside = true;
	if (stat(store->path, &status) < 0 || status.st_ino != store->inode)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		g_autofree char *from = g_strconcat(store->path, suffixes[i], NULL);
		g_autofree char *to = g_strdup_printf("%s.damaged-%" G_GINT64_FORMAT "%s",
						      store->path, now, suffixes[i]);

		rename(from, to);
	}
}

static bool store_fail(Store *store, GError **error)
{
	int code = sqlite3_errcode(store->db);

	if (store->path && (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)) {
		set_aside(store);
		return fail(error, ERROR_FAILED, "%s was damaged and has been set aside; try again",
			    store->path);
	}
	return fail(error, ERROR_FAILED, "cannot use %s: %s",
		    store->path ? store->path : "the database", sqlite3_errmsg(store->db));
}

static bool run_script(Store *store, const char *sql, GError **error)
{
	return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK ||
	       store_fail(store, error);
}

static gint64 read_version(Store *store, GError **error)
{
	g_autoptr(json_t) rows = store_rows(store, error, "PRAGMA user_version");

	return rows ? json_get_int(json_array_get(rows, 0), "user_version") : -1;
}

static bool migrate(Store *store, GError **error)
{
	gint64 latest = g_strv_length((char **)schema_steps), version = read_version(store, error);

	if (version < 0 || version == latest)
		return version == latest;
	if (version > latest)
		return fail(error, ERROR_INVALID, "%s was written by a newer Reeve; upgrade Reeve",
			    store->path);

	/* SQLite does not wait for a rival while it changes the journal mode. */
	g_autofree char *lock_path = store->path ? g_strconcat(store->path, ".lock", NULL) : NULL;
	g_auto(Fd) lock = lock_path ? file_lock(lock_path, true, error) : -1;

	if ((lock_path && lock < 0) ||
	    !run_script(store, "PRAGMA page_size = 4096; PRAGMA journal_mode = WAL", error))
		return false;
	for (version = read_version(store, error); version >= 0 && version < latest; version++) {
		g_autofree char *step =
			g_strdup_printf("BEGIN IMMEDIATE; %s; PRAGMA user_version = %d; COMMIT",
					schema_steps[version], (int)version + 1);

		if (!run_script(store, step, error))
			return false;
	}
	return version == latest;
}

static bool connect_to(Store *store, GError **error)
{
	struct stat status;

	/* Only the first call in a process counts, which is enough. */
	sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, UNDO_IN_MEMORY);
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	if (sqlite3_open_v2(store->path ? store->path : ":memory:", &store->db,
			    SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
			    NULL) != SQLITE_OK)
		return store_fail(store, error);
	if (store->path && stat(store->path, &status) == 0)
		store->inode = status.st_ino;
	sqlite3_busy_timeout(store->db, BUSY_LIMIT_MS);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	/* In KiB, and taken only as it is used. */
	return run_script(store, "PRAGMA cache_size = -32768", error) &&
	       store_set_durable(store, false, error) && migrate(store, error);
}

static Store *store_new(const char *folder)
{
	Store *store = g_new0(Store, 1);

	store->path = folder ? g_build_filename(folder, "reeve.db", NULL) : NULL;
	store->statements = g_hash_table_new_full(NULL, NULL, NULL, (void *)sqlite3_finalize);
	return store;
}

/* SQLite reads the missing end of a page as zeros, and discards the log of an empty file, both
 * without a word. */
static void set_aside_if_cut(Store *store)
{
	g_autofree char *log = g_strconcat(store->path, "-wal", NULL);
	struct stat status;
	bool has_log = stat(log, &status) == 0 && status.st_size > 0;

	if (stat(store->path, &status) < 0 ||
	    (status.st_size ? status.st_size % PAGE_BYTES == 0 : !has_log))
		return;
	store->inode = status.st_ino;
	set_aside(store);
	store->set_aside = false;
}

Store *store_open(const char *folder, GError **error)
{
	g_autoptr(Store) store = store_new(folder);
	g_autoptr(GError) first = NULL;

	if (folder && !file_make_folder(folder, error))
		return NULL;
	if (folder)
		set_aside_if_cut(store);
	if (connect_to(store, &first))
		return g_steal_pointer(&store);
	if (!store->set_aside) {
		g_propagate_error(error, g_steal_pointer(&first));
		return NULL;
	}
	store_free(store);
	store = store_new(folder);
	return connect_to(store, error) ? g_steal_pointer(&store) : NULL;
}

/* A new process cannot tell that the log was already copied back, so it would never start the log
 * afresh and the log would grow for ever. Emptying it is what keeps it short. */
static void trim_log(Store *store)
{
	g_autofree char *log = g_strconcat(store->path, "-wal", NULL);
	struct stat status;

	if (stat(log, &status) == 0 && status.st_size > (off_t)LOG_PAGES * PAGE_BYTES) {
		sqlite3_busy_timeout(store->db, 0);
		sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
	}
}

void store_free(Store *store)
{
	g_hash_table_unref(store->statements);
	if (store->path && store->db && !store->set_aside)
		trim_log(store);
	sqlite3_close(store->db);
	g_free(store->path);
	g_free(store);
}

char *store_damaged(const char *folder)
{
	g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);

	for (const char *name; files && (name = g_dir_read_name(files));)
		if (g_str_has_prefix(name, DAMAGED_PREFIX))
			return g_build_filename(folder, DAMAGED_PREFIX "*", NULL);
	return NULL;
}

static json_t *read_value(sqlite3_stmt *statement, int column)
{
	if (sqlite3_column_type(statement, column) == SQLITE_INTEGER)
		return json_integer(sqlite3_column_int64(statement, column));
	return json_text((const char *)sqlite3_column_text(statement, column));
}

static json_t *read_row(sqlite3_stmt *statement)
{
	json_t *row = json_object();

	for (int i = 0, count = sqlite3_column_count(statement); i < count; i++)
		json_object_set_new_nocheck(row, sqlite3_column_name(statement, i),
					    read_value(statement, i));
	return row;
}

json_t *store_execute(Store *store, const char *sql, const Bind *binds, size_t count,
		      GError **error)
{
	sqlite3_stmt *statement = g_hash_table_lookup(store->statements, sql);
	g_autoptr(json_t) rows = json_array();
	int result;

	if (!statement) {
		if (sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK) {
			store_fail(store, error);
			return NULL;
		}
		g_hash_table_insert(store->statements, (void *)sql, statement);
	}
	g_assert((size_t)sqlite3_bind_parameter_count(statement) == count);
	for (int i = 0; i < (int)count; i++) {
		if (binds[i].is_number)
			sqlite3_bind_int64(statement, i + 1, binds[i].number);
		else
			sqlite3_bind_text(statement, i + 1, binds[i].text, -1, SQLITE_STATIC);
	}
	while ((result = sqlite3_step(statement)) == SQLITE_ROW)
		json_array_append_new(rows, read_row(statement));
	if (result != SQLITE_DONE)
		store_fail(store, error);
	sqlite3_reset(statement);
	return result == SQLITE_DONE ? g_steal_pointer(&rows) : NULL;
}

bool store_discard(json_t *rows)
{
	bool ran = rows != NULL;

	json_decref(rows);
	return ran;
}

bool store_first(json_t **out, json_t *rows)
{
	*out = json_incref(json_array_get(rows, 0));
	return store_discard(rows);
}

gint64 store_changes(Store *store)
{
	return sqlite3_changes(store->db);
}

gint64 store_last_number(Store *store)
{
	return sqlite3_last_insert_rowid(store->db);
}

bool store_get(char **value, Store *store, const char *key, GError **error)
{
	g_autoptr(json_t) rows =
		store_rows(store, error, "SELECT value FROM notes WHERE key = ?", TEXT(key));

	*value = g_strdup(json_get_text(json_array_get(rows, 0), "value"));
	return rows != NULL;
}

bool store_set(Store *store, const char *key, const char *value, GError **error)
{
	return store_run(store, error, "REPLACE INTO notes VALUES (?, ?)", TEXT(key), TEXT(value));
}

Transaction store_begin(Store *store, GError **error)
{
	if (!(store->depth ? store_run(store, error, "SAVEPOINT nested")
			   : store_run(store, error, "BEGIN IMMEDIATE")))
		return NULL;
	store->depth++;
	return store;
}

Transaction store_begin_reading(Store *store)
{
	if (!store_run(store, NULL, "SAVEPOINT nested"))
		return NULL;
	store->depth++;
	return store;
}

bool store_commit(Transaction *transaction, GError **error)
{
	Store *store = *transaction;

	if (!(store->depth > 1 ? store_run(store, error, "RELEASE nested")
			       : store_run(store, error, "COMMIT")))
		return false;
	store->depth--;
	*transaction = NULL;
	return true;
}

void store_rollback(Transaction transaction)
{
	sqlite3_exec(transaction->db,
		     --transaction->depth ? "ROLLBACK TO nested; RELEASE nested" : "ROLLBACK", NULL,
		     NULL, NULL);
}

bool store_set_durable(Store *store, bool durable, GError **error)
{
	return run_script(store,
			  durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL",
			  error);
}
