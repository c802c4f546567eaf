/* The host's SQLite database. Git holds the truth; this holds run logs, cursors, the sender's
 * journal, and indexes that are rebuilt from git when it is lost. */
#pragma once
#include "base/json.h"

typedef struct Store Store;

/* Opens `folder`/reeve.db, or with NULL an empty database in memory. A damaged file is kept aside
 * under the name that store_damaged finds, and a new one begun. */
Store *store_open(const char *folder, GError **error);
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)
/* The path of a database that was set aside and is still there, or NULL. */
char *store_damaged(const char *folder);

typedef struct {
	bool is_number;
	const char *text; /* NULL binds NULL */
	gint64 number;
} Bind;

#define TEXT(value) ((Bind){ .text = (value) })
#define NUMBER(value) ((Bind){ .is_number = true, .number = (gint64)(value) })

/* `sql` must be a literal: its address keys the cache of prepared statements. */
json_t *store_execute(Store *store, const char *sql, const Bind *binds, size_t count,
		      GError **error);
bool store_discard(json_t *rows);

#define STORE_BINDS(...) ((const Bind[]){ { 0 }, __VA_ARGS__ })
/* The rows, as an array of objects keyed by column. */
#define store_rows(store, error, sql, ...) \
	store_execute(store, sql, STORE_BINDS(__VA_ARGS__) + 1, \
		      G_N_ELEMENTS(STORE_BINDS(__VA_ARGS__)) - 1, error)
#define store_run(...) store_discard(store_rows(__VA_ARGS__))
/* Takes `rows`, and leaves *out as the first, or NULL. False when `rows` is NULL. */
bool store_first(json_t **out, json_t *rows);
/* Of the last statement: how many rows it changed, and the number of the row that it added. */
gint64 store_changes(Store *store);
gint64 store_last_number(Store *store);

/* Named values that are too few for a table. *value is NULL when there is none. */
bool store_get(char **value, Store *store, const char *key, GError **error);
bool store_set(Store *store, const char *key, const char *value, GError **error);

/* `g_auto(Transaction) t = store_begin(...)` rolls back unless store_commit is reached.
 * It holds the write lock, so nothing slow belongs in one. One inside another is kept only if the
 * outer one is. */
typedef Store *Transaction;
Transaction store_begin(Store *store, GError **error);
/* For many small queries, which then share one read lock. Without it they work all the same. */
Transaction store_begin_reading(Store *store);
bool store_commit(Transaction *transaction, GError **error);
void store_rollback(Transaction transaction);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Transaction, store_rollback, NULL)

/* Commits always survive a killed process. While this is on they survive a power cut too. */
bool store_set_durable(Store *store, bool durable, GError **error);
