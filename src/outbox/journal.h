/* The sender's journal: how far it got with each item of a claimed batch. The ledger says that a
 * batch may have left; only this can narrow that to the one item in flight. */
#pragma once
#include "base/file.h"
#include "outbox/ledger.h"

/* The one sender's lock. Its content is the journal's witness. */
char *journal_lock_path(const Host *host);

typedef struct {
	Store *store;
	int lock;
	char *nonce;
	unsigned begun;
} Journal;

void journal_clear(Journal *journal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Journal, journal_clear)

/* Notes the claims, none of them tried, and gives each the batch's new nonce. */
bool journal_open(Journal *out, Store *store, int lock, const json_t *claims, GError **error);
/* Success means on disk. Only then may the item's first byte leave. */
bool journal_begin(Journal *journal, const char *hash, GError **error);
bool journal_end(Journal *journal, const char *hash, LedgerEvent event, const char *cause,
		 GError **error);

/* The receipt that each claimed item is owed, by its hash: {"event", "cause"}. Whatever the
 * journal cannot vouch for is unknown. */
json_t *journal_verdicts(Office *office, GError **error);
/* Writes those receipts to the ledger. The caller holds the sender's lock. */
bool journal_settle(Office *office, GError **error);
