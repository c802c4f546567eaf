#include "send/sender.h"

#include "outbox/journal.h"
#include "send/batch.h"
#include "send/filing.h"
#include "trust/sync.h"

enum {
	/* All of a batch is unknown if the journal is lost in the middle of it. */
	BATCH_ITEMS = 100,
	LOCK_PAUSE_US = 10 * 1000,
};

typedef struct {
	Office *office;
	const SenderOptions *options;
	int lock;
	Lookout *lookout;
	json_t *tried;
} Sender;

static json_t *describe(const Sender *sender, const GPtrArray *items)
{
	g_autoptr(json_t) left = json_copy(sender->tried);
	json_t *report = json_array(), *unsent = json_array(), *event;
	const char *id;

	for (guint i = 0; i < items->len; i++) {
		const Item *item = items->pdata[i];
		json_t *row = item_describe(item);

		json_object_set_new(row, "tried",
				    json_boolean(json_object_del(left, item->id) == 0));
		json_array_append_new(unsent, row);
	}
	json_object_foreach (left, id, event)
		json_array_append_new(report,
				      json_pack("{s:s, s:o, s:O, s:n, s:n, s:b}", "id", id, "path",
						json_sprintf("outbox/%s.txt", id), "state", event,
						"reason", "next_try", "tried", true));
	json_array_extend(report, unsent);
	json_decref(unsent);
	return report;
}

static bool send_due(Sender *sender, const Snapshot *snapshot, const GPtrArray *due, GError **error)
{
	g_auto(Round) round = { .snapshot = snapshot,
				.lock = sender->lock,
				.lookout = sender->lookout,
				.interrupted = sender->options->interrupted,
				.tried = sender->tried };

	round_init(&round);
	for (guint first = 0; first < due->len && !round.halted; first += BATCH_ITEMS) {
		GPtrArray batch = { .pdata = due->pdata + first,
				    .len = MIN(BATCH_ITEMS, due->len - first) };

		if (!batch_send(&round, &batch, error))
			return false;
	}
	return true;
}

/* Sets *report when there is no more to do. */
static bool take_round(json_t **report, Sender *sender, GError **error)
{
	g_autoptr(Snapshot) snapshot = snapshot_take(sender->office, error);
	g_autoptr(GError) trouble = NULL, stop = NULL;
	g_autoptr(GPtrArray) items = snapshot ? items_list(snapshot, false, &trouble, error) : NULL;
	g_autoptr(GPtrArray) due = g_ptr_array_new();

	if (!items)
		return false;
	for (guint i = 0; i < items->len; i++)
		if (item_is_due(items->pdata[i], !sender->options->eager) &&
		    !json_object_get(sender->tried, ((Item *)items->pdata[i])->id))
			g_ptr_array_add(due, items->pdata[i]);
	if (lookout_check(sender->lookout, &stop) == STOP_NONE && due->len &&
	    !*sender->options->interrupted)
		return send_due(sender, snapshot, due, error);
	*report = describe(sender, items);
	if (trouble)
		return fail_with(error, &trouble);
	if (!due->len && !stop)
		return filing_run(snapshot, !sender->options->eager, error);
	return !due->len || fail(error, ERROR_INVALID, "%u flagged item%s not sent: %s", due->len,
				 due->len == 1 ? " was" : "s were",
				 stop ? stop->message : "the sender was told to stop");
}

/* Writes the receipts that a killed sender owed. An untrustworthy ledger is reported later. */
static bool recover(Office *office, GError **error)
{
	g_autoptr(GError) trouble = NULL;

	if (!ledger_sync(office, &trouble))
		return error_is(trouble, ERROR_INVALID) || fail_with(error, &trouble);
	return journal_settle(office, error);
}

/* Polls, since a wait in the kernel would outlast Ctrl-C. */
static Fd take_lock(const char *path, const SenderOptions *options, GError **busy)
{
	Fd lock = file_lock(path, false, busy);

	while (options->eager && error_is(*busy, ERROR_BUSY) && !*options->interrupted) {
		g_clear_error(busy);
		g_usleep(LOCK_PAUSE_US);
		lock = file_lock(path, false, busy);
	}
	return lock;
}

bool sender_run(json_t **report, Office *office, const SenderOptions *options, GError **error)
{
	if (!office_require_host(office, error))
		return false;

	if (!office_is_primary(office))
		return !options->eager || fail(error, ERROR_INVALID, "only the primary host sends");

	g_autofree char *path = journal_lock_path(office->host);
	g_autoptr(GError) busy = NULL;
	g_auto(Fd) lock = take_lock(path, options, &busy);
	g_autoptr(Lookout) lookout = lookout_new(office, SWITCH_SENDER, true);
	g_autoptr(json_t) tried = json_object();
	Sender sender = { .office = office,
			  .options = options,
			  .lock = lock,
			  .lookout = lookout,
			  .tried = tried };

	if (error_is(busy, ERROR_BUSY))
		return !options->eager ||
		       fail(error, ERROR_BUSY, "stopped while waiting for another sender");
	if (lock < 0)
		return fail_with(error, &busy);
	/* Pushing first shows that the remote takes claims, before one is made. */
	if (!sync_step(office, SYNC_FETCH, error) || !sync_step(office, SYNC_PUSH_LEDGER, error) ||
	    !recover(office, error))
		return false;
	while (!*report)
		if (!take_round(report, &sender, error))
			return false;
	return true;
}
