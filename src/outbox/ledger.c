#include "outbox/ledger.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "repo/branch.h"
#include "repo/logbook.h"

#define INDEXED_KEY "ledger-indexed"
/* The one event that is about no item. */
#define BEGUN "begun"

const char *const ledger_events[] = {
	[LEDGER_CLAIMED] = "claimed",	[LEDGER_SENT] = "sent",
	[LEDGER_FAILED] = "failed",	[LEDGER_UNKNOWN] = "unknown",
	[LEDGER_DEFERRED] = "deferred", [LEDGER_RETURNED] = "returned",
	[LEDGER_RELEASED] = "released", [LEDGER_RELEASED + 1] = NULL,
};

LedgerEvent ledger_event_named(const char *name)
{
	for (int i = 0; ledger_events[i]; i++)
		if (g_strcmp0(name, ledger_events[i]) == 0)
			return (LedgerEvent)i;
	return LEDGER_UNKNOWN;
}

char *ledger_hash(const char *id)
{
	return text_hash(32, "item", id, NULL);
}

json_t *ledger_entry(LedgerEvent event, const char *hash)
{
	return json_pack("{s:s, s:s, s:I}", "event", ledger_events[event], "item", hash, "at",
			 (json_int_t)clock_now());
}

/* Nothing leads out of "sent". */
static bool index_entry(Store *store, const json_t *entry, GError **error)
{
	LedgerEvent event = ledger_event_named(json_get_text(entry, "event"));
	const char *hash = json_get_text(entry, "item"), *blob = json_get_text(entry, "blob");
	gint64 at = json_get_int(entry, "at");

	/* What came of an earlier release may be in a part of the ledger that this host never saw.
	 */
	if (json_says(entry, "event", BEGUN))
		return store_run(
			store, error,
			"UPDATE items SET released_blob = NULL WHERE released_blob IS NOT NULL");
	if (!hash)
		return fail(error, ERROR_INVALID, "an entry on %s names no item", LEDGER_BRANCH);
	if (!store_run(store, error, "INSERT OR IGNORE INTO items (hash) VALUES (?)", TEXT(hash)))
		return false;
	if (event == LEDGER_CLAIMED)
		return store_run(
			store, error,
			"UPDATE items SET state = 'claimed', ledger_blob = ?, fingerprint = ?,"
			" nonce = ?, at = ? WHERE hash = ? AND state IS NOT 'sent'",
			TEXT(blob), TEXT(json_get_text(entry, "fingerprint")),
			TEXT(json_get_text(entry, "nonce")), NUMBER(at), TEXT(hash));
	if (event == LEDGER_RELEASED)
		return store_run(
			store, error,
			"UPDATE items SET state = 'released', released_blob = ?, released = ?,"
			" tries = 0, cause = NULL WHERE hash = ? AND state IS NOT 'sent'",
			TEXT(blob), NUMBER(at), TEXT(hash));
	return store_run(store, error,
			 "UPDATE items SET state = ?, at = ?, tries = tries + ?"
			 " WHERE hash = ? AND state IS NOT 'sent'",
			 TEXT(ledger_events[event]), NUMBER(at), NUMBER(event == LEDGER_DEFERRED),
			 TEXT(hash));
}

static bool read_indexed(git_oid *out, Office *office, GError **error)
{
	g_autofree char *note = NULL;

	if (!store_get(&note, office->store, INDEXED_KEY, error))
		return false;
	*out = repo_parse_id(note);
	return true;
}

/* The mark is kept apart from both the repository and the state, so it tells on either. */
static git_oid read_mark(const Office *office)
{
	g_autofree char *path = office->host ? host_path(office->host, "ledger", NULL) : NULL;
	g_autofree char *text = path ? file_read_text(AT_FDCWD, path, KIB, NULL) : NULL;

	return repo_parse_id(text);
}

static bool write_mark(const Office *office, const git_oid *tip, GError **error)
{
	g_autofree char *path = host_path(office->host, "ledger", NULL);

	return file_save(path, HEX(tip), error);
}

static bool check_reaches(const Office *office, const git_oid *tip, const git_oid *known,
			  GError **error)
{
	const char *state = git_oid_is_zero(tip) ? "missing" : "rewound";

	if (git_oid_is_zero(known) || repo_contains(office->repo, tip, known))
		return true;
	if (office->link)
		return fail(error, ERROR_INVALID,
			    "the ledger is %s, so nothing is sent; run: reeve trust --new-ledger",
			    state);
	return fail(error, ERROR_INVALID,
		    "the ledger is %s, so nothing is sent; restore it with: git branch -f %s %s "
		    "(or, if that commit is lost: reeve trust --new-ledger)",
		    state, LEDGER_BRANCH, HEX(known));
}

/* The tip is read last, so that another sender's append cannot look like a rewind. */
static bool read_ends(git_oid *indexed, git_oid *tip, Office *office, GError **error)
{
	git_oid mark = read_mark(office);

	if (!read_indexed(indexed, office, error) ||
	    !branch_tip(tip, office->repo, office->space, LEDGER_BRANCH, error) ||
	    !check_reaches(office, tip, &mark, error) ||
	    !check_reaches(office, tip, indexed, error))
		return false;
	return !office->host || !git_oid_is_zero(tip) ||
	       fail(error, ERROR_INVALID,
		    "the ledger is missing, so nothing is sent; run: reeve trust --new-ledger");
}

bool ledger_sync(Office *office, GError **error)
{
	git_oid indexed, tip;
	bool from_start;

	if (!read_ends(&indexed, &tip, office, error))
		return false;
	if (git_oid_equal(&indexed, &tip))
		return true;

	g_auto(Transaction) transaction = store_begin(office->store, error);

	if (!transaction || !read_ends(&indexed, &tip, office, error))
		return false;

	g_autoptr(json_t) entries =
		logbook_read(&from_start, office->repo, LEDGER_BRANCH, &tip, &indexed, error);

	json_each (entry, entries)
		if (!index_entry(office->store, entry, error))
			return false;
	return entries && store_set(office->store, INDEXED_KEY, HEX(&tip), error) &&
	       store_commit(&transaction, error);
}

bool ledger_append(Office *office, const char *summary, const json_t *entries, GError **error)
{
	git_oid tip;

	return read_indexed(&tip, office, error) &&
	       logbook_append(&tip, office->repo, LEDGER_BRANCH, summary, entries, NULL, error) &&
	       write_mark(office, &tip, error) && ledger_sync(office, error);
}

bool ledger_begin(Office *office, bool afresh, GError **error)
{
	git_oid tip, fetched, mark = read_mark(office);

	if (!afresh && !git_oid_is_zero(&mark))
		return ledger_sync(office, error);
	if (!branch_tip(&tip, office->repo, BRANCH_LOCAL, LEDGER_BRANCH, error) ||
	    !branch_tip(&fetched, office->repo, BRANCH_FETCHED, LEDGER_BRANCH, error))
		return false;
	if (git_oid_is_zero(&tip) && !git_oid_is_zero(&fetched)) {
		if (!branch_move(office->repo, LEDGER_BRANCH, &tip, &fetched, error))
			return false;
		tip = fetched;
	}

	/* The host's id makes this commit one of a kind, so no other ledger can pass for it. */
	g_autofree char *summary = g_strconcat("Begin sending from host ", office->host->id, NULL);
	g_autoptr(json_t) entries =
		json_pack("[{s:s, s:I}]", "event", BEGUN, "at", (json_int_t)clock_now());

	return logbook_append(&tip, office->repo, LEDGER_BRANCH, summary, entries, NULL, error) &&
	       store_set(office->store, INDEXED_KEY, NULL, error) &&
	       write_mark(office, &tip, error) && ledger_sync(office, error);
}
