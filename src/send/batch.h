/* Sends a batch at most once: claim in the ledger, journal each item, then receipts. */
#pragma once
#include "office/component.h"
#include "outbox/item.h"
#include "trust/arming.h"

#include <signal.h>

/* What lasts from one batch to the next, under one snapshot. */
typedef struct {
	const Snapshot *snapshot;
	const Component *component; /* whose unattended actions these are, or NULL */
	int lock;
	Lookout *lookout;
	const volatile sig_atomic_t *interrupted;
	GHashTable *transports; /* by Channel */
	GHashTable *down;	/* by Channel: why it takes nothing */
	json_t *tried;		/* item id to the ledger's event */
	bool halted;		/* by a switch, a signal or a new commit */
} Round;

void round_init(Round *round);
void round_clear(Round *round);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

/* `items` are due ones, of Item. An item that does not go is no error. */
bool batch_send(Round *round, const GPtrArray *items, GError **error);
