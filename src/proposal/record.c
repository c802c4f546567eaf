#include "proposal/record.h"

#include "base/clock.h"
#include "repo/branch.h"
#include "repo/logbook.h"
#include "trust/squash.h"

char *record_lock_path(const Office *office)
{
	return host_path(office->host, "locks", ".proposals");
}

Fd record_lock(const Office *office, GError **error)
{
	g_autofree char *path = record_lock_path(office);

	return file_lock(path, true, error);
}

static bool index_entry(Store *store, const json_t *entry, GError **error)
{
	static const char *const required[] = { "id", "agent", "state", "head", "title" };

	for (size_t i = 0; i < G_N_ELEMENTS(required); i++)
		if (!json_get_text(entry, required[i]))
			return fail(error, ERROR_INVALID, "an entry on %s has no %s",
				    PROPOSALS_BRANCH, required[i]);
	return store_run(
		store, error,
		"REPLACE INTO proposals SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? WHERE ?12 >="
		" coalesce((SELECT version FROM proposals WHERE id = ?1), 0)",
		TEXT(json_get_text(entry, "id")), TEXT(json_get_text(entry, "agent")),
		TEXT(json_get_text(entry, "state")), TEXT(json_get_text(entry, "head")),
		TEXT(json_get_text(entry, "base")), TEXT(json_get_text(entry, "title")),
		TEXT(json_get_text(entry, "key")), TEXT(json_get_text(entry, "item")),
		TEXT(json_get_text(entry, "reason")), NUMBER(json_get_int(entry, "opened")),
		NUMBER(json_get_int(entry, "changed")), NUMBER(json_get_int(entry, "version")));
}

static bool read_ends(git_oid *indexed, git_oid *tip, Office *office, const char *branch,
		      GError **error)
{
	g_autofree char *note = NULL;

	if (!store_get(&note, office->store, branch, error))
		return false;
	*indexed = repo_parse_id(note);
	return branch_tip(tip, office->repo, office->space, branch, error);
}

/* Rows are never dropped, so a refusal is remembered even if the branch is lost. */
static bool index_branch(Office *office, const char *branch, GError **error)
{
	git_oid indexed, tip;
	bool from_start;

	if (!read_ends(&indexed, &tip, office, branch, error))
		return false;
	if (git_oid_equal(&indexed, &tip))
		return true;

	g_auto(Transaction) transaction = store_begin(office->store, error);

	if (!transaction || !read_ends(&indexed, &tip, office, branch, error))
		return false;

	g_autoptr(json_t) entries =
		logbook_read(&from_start, office->repo, branch, &tip, &indexed, error);

	json_each (entry, entries)
		if (!index_entry(office->store, entry, error))
			return false;
	return entries && store_set(office->store, branch, HEX(&tip), error) &&
	       store_commit(&transaction, error);
}

bool record_sync(Office *office, GError **error)
{
	if (!office->link)
		return index_branch(office, PROPOSALS_BRANCH, error);

	g_autoptr(GHashTable) records =
		branch_list(office->repo, office->space, PROPOSALS_BRANCH, error);
	GHashTableIter each;
	void *branch;

	if (!records)
		return false;
	g_hash_table_iter_init(&each, records);
	while (g_hash_table_iter_next(&each, &branch, NULL))
		if (!index_branch(office, branch, error))
			return false;
	return true;
}

/* Whenever the forge comes to say that its pull request is closed, that is no new refusal. */
static bool note_reopening(Office *office, const json_t *proposal, GError **error)
{
	return !office->link || !json_says(proposal, "state", "open") ||
	       store_run(office->store, error,
			 "INSERT INTO pulls (id, state) SELECT id, 'closed' FROM proposals"
			 " WHERE id = ? AND state != 'open' ON CONFLICT DO UPDATE SET state = "
			 "'closed'",
			 TEXT(json_get_text(proposal, "id")));
}

bool record_write(Office *office, const json_t *proposals, const git_oid *keep, GError **error)
{
	const json_t *first = json_array_get(proposals, 0);
	git_oid tip;

	if (!first)
		return true;

	g_autofree char *summary = g_strdup_printf(
		"%s is %s%s", json_get_text(first, "id"), json_get_text(first, "state"),
		json_array_size(proposals) > 1 ? ", and more" : "");

	g_autofree char *branch = office_own_branch(office, "proposals");

	json_each (proposal, proposals) {
		json_set_int(proposal, "version", json_get_int(proposal, "version") + 1);
		if (!note_reopening(office, proposal, error))
			return false;
	}
	return branch_tip(&tip, office->repo, BRANCH_LOCAL, branch, error) &&
	       logbook_append(&tip, office->repo, branch, summary, proposals, keep, error) &&
	       record_sync(office, error);
}

bool record_change(Office *office, json_t *proposal, const char *state, GError **error)
{
	g_autoptr(json_t) one = json_pack("[O]", proposal);
	git_oid head = record_id(proposal, "head");

	json_set_text(proposal, "state", state);
	json_set_int(proposal, "changed", clock_now());
	return record_write(office, one, &head, error);
}

bool record_get(json_t **out, Office *office, const char *id, GError **error)
{
	g_autoptr(json_t) rows =
		store_rows(office->store, error, "SELECT * FROM proposals WHERE id = ?", TEXT(id));

	*out = json_incref(json_array_get(rows, 0));
	return rows != NULL;
}

char *record_url(Office *office, const json_t *proposal)
{
	g_autoptr(json_t) rows =
		store_rows(office->store, NULL, "SELECT url FROM pulls WHERE id = ?",
			   TEXT(json_get_text(proposal, "id")));

	return g_strdup(json_get_text(json_array_get(rows, 0), "url"));
}

char *record_branch(const json_t *proposal)
{
	return g_strdup_printf("proposal/%s/%s", json_get_text(proposal, "agent"),
			       json_get_text(proposal, "id"));
}

git_oid record_id(const json_t *proposal, const char *key)
{
	return repo_parse_id(json_get_text(proposal, key));
}
