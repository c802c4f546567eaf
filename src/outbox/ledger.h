/* The ledger, reeve/ledger: the only truth about what was sent. It holds hashes and times, and no
 * personal data. The `items` table indexes it. */
#pragma once
#include "trust/office.h"

#define LEDGER_BRANCH "reeve/ledger"

typedef enum {
	LEDGER_CLAIMED, /* a sender is about to try */
	LEDGER_SENT,
	LEDGER_FAILED,	 /* refused for good */
	LEDGER_UNKNOWN,	 /* may have left */
	LEDGER_DEFERRED, /* did not leave; tried again later */
	LEDGER_RETURNED, /* never tried */
	LEDGER_RELEASED, /* a person let this content go after all */
} LedgerEvent;

extern const char *const ledger_events[];
/* LEDGER_UNKNOWN for a name that is not one. */
LedgerEvent ledger_event_named(const char *name);

/* How the ledger names an item: a file's name may be a client's. */
char *ledger_hash(const char *id);
/* A claim also needs "blob", "fingerprint" and "nonce", and a release "blob". */
json_t *ledger_entry(LedgerEvent event, const char *hash);

/* Brings the index up to the branch. A missing or rewound ledger is ERROR_INVALID. */
bool ledger_sync(Office *office, GError **error);
/* Appends to the ledger as ledger_sync last saw it. Success means on disk, and that nobody else
 * wrote in between. */
bool ledger_append(Office *office, const char *summary, const json_t *entries, GError **error);
/* Makes the branch, carrying over what the clone has fetched. With `afresh` it accepts whatever
 * is there now as the whole truth. */
bool ledger_begin(Office *office, bool afresh, GError **error);
