/* An outbox item and where it stands. This is the one place that decides whether one may leave. */
#pragma once
#include "trust/snapshot.h"

typedef enum {
	ITEM_DRAFT,
	ITEM_FLAGGED,
	ITEM_HELD,
	ITEM_SENDING,
	ITEM_SENT,
	ITEM_FAILED,
	ITEM_EXPIRED,
	ITEM_UNKNOWN,
} ItemState;

extern const char *const item_states[];

typedef struct {
	char *id, *path, *hash;
	char *blob;
	ItemState state;
	char *reason;	 /* may be NULL */
	bool is_pending; /* held only until the forge has spoken */
	bool is_paced;	 /* its channel's rate keeps it back until `next_try` */
	bool releasable; /* by `reeve outbox retry` */
	bool hides_hold; /* failed or unknown, and changed since into content that is held */
	bool reused;	 /* a new message under an id that was sent */

	/* ITEM_FLAGGED always has these. Its attachments are pinned. */
	Message *message;
	const Channel *channel; /* borrowed from the snapshot */
	char *fingerprint;
	gint64 ready;	 /* since when it could go */
	gint64 next_try; /* after a deferral; else 0 */
} Item;

/* The items (of Item), by id. Without `all`, those that were sent are left out, and the cost is
 * that of the rest. *trouble is set when the ledger cannot be trusted; then nothing is flagged. */
GPtrArray *items_list(const Snapshot *snapshot, bool all, GError **trouble, GError **error);
/* Flagged and past `not_before`; with `patient`, past its backoff too. */
bool item_is_due(const Item *item, bool patient);
/* {id, path, state, reason, ...} */
json_t *item_describe(const Item *item);
