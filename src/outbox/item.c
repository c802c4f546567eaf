#include "outbox/item.h"

#include "outbox/arrival.h"
#include "outbox/journal.h"
#include "outbox/pace.h"
#include "trust/trial.h"

enum {
	FIRST_RETRY = MINUTE,
	LAST_RETRY = HOUR,
};

const char *const item_states[] = {
	[ITEM_DRAFT] = "draft",	    [ITEM_FLAGGED] = "flagged", [ITEM_HELD] = "held",
	[ITEM_SENDING] = "sending", [ITEM_SENT] = "sent",	[ITEM_FAILED] = "failed",
	[ITEM_EXPIRED] = "expired", [ITEM_UNKNOWN] = "unknown",
};

typedef struct {
	const Snapshot *snapshot;
	json_t *verdicts;
	bool sender_is_alive;
	const GError *trouble;
	json_t *rooms;		  /* a channel's name to how many more its rate allows */
	GHashTable *fingerprints; /* of the flagged items so far, to their ids */
} Listing;

static void item_free(void *pointer)
{
	Item *item = pointer;

	g_clear_pointer(&item->message, message_free);
	g_free(item->id);
	g_free(item->path);
	g_free(item->hash);
	g_free(item->blob);
	g_free(item->reason);
	g_free(item->fingerprint);
	g_free(item);
}

static bool load(Item *item, const Snapshot *snapshot, GError **why)
{
	Entry entry = { .id = repo_parse_id(item->blob), .mode = GIT_FILEMODE_BLOB };
	g_autoptr(GBytes) bytes =
		entry_read(snapshot->office->repo, &entry, item->path, MESSAGE_LIMIT, why);

	item->message = bytes ? message_parse(bytes, item->path, snapshot->rules->zone, why) : NULL;
	if (!item->message)
		return false;
	/* Without a recipient, the channel is who gets it. */
	item->fingerprint = message_fingerprint(
		item->message, item->message->to->len ? "" : item->message->channel);
	return true;
}

/* The index keeps names as UTF-8. Under a name that it had to mend, a hold would not be found. */
static bool check_name(const Item *item, GError **why)
{
	g_autofree char *hash = ledger_hash(item->id);

	return g_str_equal(hash, item->hash) ||
	       fail(why, ERROR_INVALID, "its file's name is not UTF-8; rename it");
}

static bool find_channel(Item *item, const Rules *rules, GError **why)
{
	g_autoptr(GPtrArray) problems = problems_new();
	Fields fields = { .path = item->path, .problems = problems };

	item->channel = catalog_use(rules->channels, item->message->channel, &fields, NULL, NULL);
	problems_extend(problems, rules->problems);

	g_autofree char *text = problems_format(problems);

	if (problems->len)
		return fail(why, ERROR_INVALID, "%s", text);
	return channel_accepts(item->channel, item->message, why);
}

static bool is_in(const git_tree *tree, const Item *item)
{
	Entry entry;

	return tree_find(&entry, tree, item->path, NULL) && g_str_equal(HEX(&entry.id), item->blob);
}

/* One fetch may bring the flag and, after it, someone else's change to an attachment. */
static git_oid find_writer(git_repository *repo, const Item *item, git_oid at)
{
	for (bool goes_on = true; goes_on;) {
		g_autoptr(git_commit) commit = repo_commit(repo, &at, NULL);

		goes_on = false;
		for (unsigned i = 0; commit && !goes_on && i < git_commit_parentcount(commit);
		     i++) {
			g_autoptr(git_tree) tree =
				tree_open(repo, git_commit_parent_id(commit, i), NULL);

			goes_on = is_in(tree, item);
			if (goes_on)
				at = *git_commit_parent_id(commit, i);
		}
	}
	return at;
}

/* What a person wrote without a pin is pinned to the file as it was when they flagged the item. */
static bool pin_attachments(Item *item, const Snapshot *snapshot, const git_oid *origin,
			    GError **why)
{
	for (guint i = 0; i < item->message->attachments->len; i++) {
		Attachment *attachment = item->message->attachments->pdata[i];
		Entry then, now;

		if (attachment->blob)
			continue;

		git_repository *repo = snapshot->office->repo;
		git_oid commit = snapshot->rules->approval == APPROVAL_BRANCH
					 ? *origin
					 : find_writer(repo, item, *origin);
		g_autoptr(git_tree) flagged = tree_open(repo, &commit, why);

		if (!flagged || !tree_find(&then, flagged, attachment->path, why) ||
		    !tree_find(&now, snapshot->tree, attachment->path, why))
			return false;
		if (!entry_is_file(&now))
			return fail(why, ERROR_INVALID, "the attachment %s is not committed",
				    attachment->path);
		if (!entry_equal(&then, &now))
			return fail(why, ERROR_INVALID,
				    "the attachment %s changed after the item was flagged; to send "
				    "it as "
				    "it is now, write: attach: %s@%s",
				    attachment->path, attachment->path, HEX(&now.id));
		attachment->blob = g_strdup(HEX(&now.id));
	}
	return true;
}

static bool check_original(const Listing *listing, const Item *item, GError **why)
{
	g_autoptr(json_t) twins = store_rows(
		listing->snapshot->office->store, why,
		"SELECT coalesce(id, 'an earlier item') AS id FROM items WHERE fingerprint = ?"
		" AND hash != ? AND +state IN ('sent', 'unknown', 'claimed') LIMIT 1",
		TEXT(item->fingerprint), TEXT(item->hash));
	const char *twin = json_get_text(json_array_get(twins, 0), "id");

	if (!twin)
		twin = g_hash_table_lookup(listing->fingerprints, item->fingerprint);
	return twins && (!twin || fail(why, ERROR_INVALID,
				       "it has the recipients, subject, text and key of %s", twin));
}

/* Where write access is not proof, neither is a line in the ledger. */
static bool check_proven(Item *item, const Snapshot *snapshot, GError **why)
{
	const json_t *hold = json_object_get(snapshot->held, item->path);

	if (snapshot->rules->approval == APPROVAL_BRANCH)
		return true;
	/* The index follows the live tip, which may be ahead of the snapshot and its holds. */
	item->is_pending = !is_in(snapshot->tree, item);
	if (item->is_pending)
		return fail(why, ERROR_INVALID, "it has only just changed");
	if (!hold)
		return true;
	item->is_pending = json_object_get(hold, "pending");
	return fail(why, ERROR_INVALID, "%s%s%s", json_get_text(hold, "why"),
		    item->is_pending ? "" : "; to send it as it is, its owner runs: reeve accept ",
		    item->is_pending ? "" : item->path);
}

/* The doubts that a person can overrule. */
static bool check_approval(const Listing *listing, const Item *item, const json_t *row,
			   GError **why)
{
	const json_t *hold = json_object_get(listing->snapshot->held, item->path);
	bool released = json_says(row, "released_blob", item->blob);

	if (!released && hold)
		return fail(why, ERROR_INVALID, "%s", json_get_text(hold, "why"));
	if (!released && !json_get_int(row, "arrived"))
		return fail(why, ERROR_INVALID, "it was flagged before this host was trusted");
	if (clock_now() - item->ready > ARRIVAL_FRESH)
		return fail(why, ERROR_INVALID,
			    "it was flagged more than 72 hours before it could go");
	return released || check_original(listing, item, why);
}

static bool apply_rate(const Listing *listing, Item *item, GError **why)
{
	const Channel *channel = item->channel;
	json_t *pace = json_object_get(listing->rooms, channel->name);
	Store *store = listing->snapshot->office->store;
	gint64 room, next, freed;

	if (!channel->rate || item->message->not_before > clock_now())
		return true;
	if (!pace) {
		if (!pace_room(&room, &next, store, channel, why) ||
		    !pace_freed(&freed, store, channel, why))
			return false;
		pace = json_pack("{s:I, s:I, s:I}", "room", (json_int_t)room, "next",
				 (json_int_t)next, "freed", (json_int_t)freed);
		json_object_set_new(listing->rooms, channel->name, pace);
	}
	/* One that waited for its turn is not overdue the moment that the turn comes. */
	if (!item->next_try)
		item->ready = MAX(item->ready, json_get_int(pace, "freed"));
	item->is_paced = json_get_int(pace, "room") <= 0;
	json_set_int(pace, "room", json_get_int(pace, "room") - 1);
	if (item->is_paced) {
		item->next_try = MAX(item->next_try, json_get_int(pace, "next"));
		error_set(why, ERROR_BUSY, "it waits for the rate of the channel %s",
			  channel->name);
	}
	return true;
}

static ItemState judge_unsent(const Listing *listing, Item *item, const json_t *row, GError **why)
{
	git_oid origin = repo_parse_id(json_get_text(row, "origin"));

	if (!load(item, listing->snapshot, why))
		return ITEM_HELD;
	if (item->message->approved != FLAG_TRUE)
		return ITEM_DRAFT;
	if (item->message->expires && item->message->expires <= clock_now())
		return ITEM_EXPIRED;
	if (listing->trouble)
		*why = g_error_copy(listing->trouble);
	if (listing->trouble || !check_name(item, why) ||
	    !find_channel(item, listing->snapshot->rules, why) ||
	    !pin_attachments(item, listing->snapshot, &origin, why))
		return ITEM_HELD;
	if (!check_proven(item, listing->snapshot, why))
		return ITEM_HELD;
	item->ready = MAX(json_get_int(row, "arrived"), item->message->not_before);
	if (json_says(row, "released_blob", item->blob))
		item->ready = MAX(item->ready, json_get_int(row, "released"));
	item->releasable = !check_approval(listing, item, row, why);
	if (item->releasable)
		return ITEM_HELD;
	g_hash_table_insert(listing->fingerprints, item->fingerprint, item->id);
	if (json_says(row, "state", "deferred") && json_get_int(row, "at") <= clock_now())
		item->next_try = json_get_int(row, "at") +
				 clock_backoff(json_get_int(row, "tries"), FIRST_RETRY, LAST_RETRY);
	return apply_rate(listing, item, why) ? ITEM_FLAGGED : ITEM_HELD;
}

static ItemState judge_sent(const Listing *listing, Item *item, const json_t *row, GError **why)
{
	item->reused = !json_says(row, "ledger_blob", item->blob) &&
		       load(item, listing->snapshot, NULL) &&
		       item->message->approved == FLAG_TRUE &&
		       !json_says(row, "fingerprint", item->fingerprint);
	if (item->reused)
		error_set(why, ERROR_INVALID,
			  "it changed after it was sent, and an id is spent for ever; to send the "
			  "new "
			  "text, give the file a new name");
	return ITEM_SENT;
}

static ItemState judge(const Listing *listing, Item *item, const json_t *row, GError **why)
{
	const json_t *verdict = json_object_get(listing->verdicts, item->hash);
	const char *state = verdict ? json_get_text(verdict, "event") : json_get_text(row, "state");
	LedgerEvent event = state ? ledger_event_named(state) : LEDGER_RETURNED;

	if (event != LEDGER_SENT)
		item->reason = g_strdup(json_get_text(verdict ? verdict : row, "cause"));
	if (event == LEDGER_SENT)
		return judge_sent(listing, item, row, why);
	if (event == LEDGER_CLAIMED || (verdict && listing->sender_is_alive))
		return ITEM_SENDING;
	if (event != LEDGER_UNKNOWN && event != LEDGER_FAILED)
		return judge_unsent(listing, item, row, why);
	item->releasable = true;
	item->hides_hold = json_object_get(listing->snapshot->held, item->path) &&
			   !json_says(row, "ledger_blob", item->blob);
	return event == LEDGER_FAILED ? ITEM_FAILED : ITEM_UNKNOWN;
}

static Item *read_item(const Listing *listing, const json_t *row)
{
	Item *item = g_new0(Item, 1);
	g_autoptr(GError) why = NULL;

	item->id = g_strdup(json_get_text(row, "id"));
	item->path = trial_item_path(item->id);
	item->hash = g_strdup(json_get_text(row, "hash"));
	item->blob = g_strdup(json_get_text(row, "blob"));
	item->state = judge(listing, item, row, &why);
	if (why || item->state == ITEM_SENDING) {
		g_free(item->reason);
		item->reason = why ? g_strdup(why->message) : NULL;
	}
	return item;
}

GPtrArray *items_list(const Snapshot *snapshot, bool all, GError **trouble, GError **error)
{
	Office *office = snapshot->office;
	g_autofree char *lock = office->host ? journal_lock_path(office->host) : NULL;
	bool sender_was_alive = lock && file_is_locked(lock);

	if (!ledger_sync(office, trouble) && !error_is(*trouble, ERROR_INVALID)) {
		g_propagate_error(error, g_steal_pointer(trouble));
		return NULL;
	}
	if (!arrival_sync(snapshot, error))
		return NULL;

	g_autoptr(json_t) rows =
		all ? store_rows(office->store, error,
				 "SELECT * FROM items WHERE blob IS NOT NULL ORDER BY id")
		    : store_rows(office->store, error,
				 "SELECT * FROM items WHERE blob IS NOT NULL AND (state IS NOT "
				 "'sent' OR"
				 " blob != ledger_blob) ORDER BY id");
	g_autoptr(json_t) verdicts = rows ? journal_verdicts(office, error) : NULL;
	g_autoptr(GHashTable) fingerprints = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(json_t) rooms = json_object();
	Listing listing = { .snapshot = snapshot,
			    .rooms = rooms,
			    .verdicts = verdicts,
			    .sender_is_alive = sender_was_alive || (lock && file_is_locked(lock)),
			    .trouble = *trouble,
			    .fingerprints = fingerprints };

	if (!verdicts)
		return NULL;

	GPtrArray *items = g_ptr_array_new_with_free_func(item_free);

	json_each (row, rows)
		g_ptr_array_add(items, read_item(&listing, row));
	return items;
}

bool item_is_due(const Item *item, bool patient)
{
	gint64 now = clock_now();

	return item->state == ITEM_FLAGGED && !item->is_paced && item->message->not_before <= now &&
	       (!patient || item->next_try <= now);
}

json_t *item_describe(const Item *item)
{
	bool waits = item->state == ITEM_FLAGGED && !item_is_due(item, true);

	return json_pack("{s:s, s:s, s:s, s:o, s:o}", "id", item->id, "path", item->path, "state",
			 item_states[item->state], "reason", json_text(item->reason), "next_try",
			 json_time(waits ? MAX(item->message->not_before, item->next_try) : 0));
}
