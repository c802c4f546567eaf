#include "sync/pulls.h"

#include "base/clock.h"
#include "base/text.h"
#include "office/link.h"
#include "office/people.h"
#include "proposal/record.h"
#include "repo/branch.h"
#include "sync/mirror.h"
#include "sync/page.h"

#define SINCE_KEY "pulls-since"
#define ETAG_KEY "pulls-etag"
#define PLACE_KEY "pulls-place"

enum {
	/* A comment may come a little after the closing. */
	LATE_COMMENT = HOUR,
	REASON_LIMIT = 4000,
	/* At GitHub's pace, more would outlast the lease. */
	WRITES_AT_ONCE = 150,
};

/* Comments never approve, and only those of the office's own people reach an agent. */
static bool read_reason(json_t *said, const Rules *rules, Forge *forge, const json_t *pull,
			GError **error)
{
	g_autoptr(json_t) comments =
		forge_list_comments(forge, json_get_int(pull, "number"), error);

	json_each (comment, comments) {
		const char *person =
			people_by_login(rules->people, json_get_text(comment, "login"));

		if (!person || text_is_blank(json_get_text(comment, "text")))
			continue;

		g_autofree char *text = text_cut(json_get_text(comment, "text"), REASON_LIMIT);

		json_set_int(said, "at", json_get_int(comment, "at"));
		json_object_set_new(
			said, "reason",
			people_is_owner(rules->people, person)
				? json_text(text)
				: json_sprintf("%s, who is not an owner, wrote: %s", person, text));
	}
	return comments != NULL;
}

static bool refuse(const Snapshot *snapshot, Forge *forge, const json_t *pull, const json_t *known,
		   GError **error)
{
	const char *id = json_get_text(known, "id");
	bool is_news = !json_says(known, "state", "closed");
	Office *office = snapshot->office;
	g_autoptr(json_t) said = json_object(), proposal = NULL;
	g_auto(Fd) lock = read_reason(said, snapshot->rules, forge, pull, error)
				  ? record_lock(office, error)
				  : -1;
	const char *reason = json_get_text(said, "reason"), *branch = json_get_text(pull, "branch");
	git_oid head;

	if (lock < 0 || !record_get(&proposal, office, id, error) ||
	    !branch_tip(&head, office->repo, BRANCH_LOCAL, branch, error))
		return false;

	bool is_open = json_says(proposal, "state", "open");

	if (is_open ? !is_news
		    : !json_says(proposal, "state", "refused") || !reason ||
			      json_says(proposal, "reason", reason))
		return true;
	/* What was said before the closing does not replace the reason of a `reeve refuse`. */
	if (!is_open && json_get_text(proposal, "reason") &&
	    (is_news || json_get_int(said, "at") < json_get_int(known, "updated")))
		return true;
	if (reason)
		json_set_text(proposal, "reason", reason);
	return (!is_open || git_oid_is_zero(&head) ||
		branch_move(office->repo, branch, &head, &(git_oid){ 0 }, error)) &&
	       record_change(office, proposal, "refused", error);
}

/* Git alone cannot tell a squashed edit from a refusal, once the forge has deleted its branch. */
static bool approve(Office *office, const char *id, GError **error)
{
	g_auto(Fd) lock = record_lock(office, error);
	g_autoptr(json_t) proposal = NULL;

	if (lock < 0 || !record_get(&proposal, office, id, error))
		return false;
	json_object_del(proposal, "reason");
	return record_change(office, proposal, "approved", error);
}

static bool remember(Store *store, const char *id, const json_t *pull, const char *head,
		     GError **error)
{
	return store_run(store, error,
			 "INSERT INTO pulls VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE "
			 "SET number = ?2,"
			 " state = ?3, updated = ?4, url = ?5, head = coalesce(?6, iif(number = "
			 "?2, head, NULL))",
			 TEXT(id), NUMBER(json_get_int(pull, "number")),
			 TEXT(json_get_text(pull, "state")), NUMBER(json_get_int(pull, "updated")),
			 TEXT(json_get_text(pull, "url")), TEXT(head));
}

static bool read_pull(const Snapshot *snapshot, Forge *forge, const json_t *pull, GError **error)
{
	Store *store = snapshot->office->store;
	g_auto(GStrv) parts = g_strsplit(json_get_text(pull, "branch"), "/", 3);
	g_autoptr(json_t) rows =
		store_rows(store, error,
			   "SELECT id, proposals.state AS proposal, number, pulls.state, updated "
			   "FROM proposals LEFT JOIN pulls"
			   " USING (id) WHERE agent = ? AND id = ?",
			   TEXT(parts[1]), TEXT(parts[2]));
	const json_t *known = json_array_get(rows, 0);
	const char *id = json_get_text(known, "id");

	if (!known || json_get_int(pull, "number") < json_get_int(known, "number"))
		return rows != NULL;

	bool is_news = !json_says(known, "state", "closed");
	bool matters = json_says(known, "proposal", "open") ||
		       (json_says(known, "proposal", "refused") && json_get_int(known, "number"));

	if (json_says(pull, "state", "closed") && matters &&
	    (is_news || json_get_int(pull, "updated") != json_get_int(known, "updated")) &&
	    !refuse(snapshot, forge, pull, known, error))
		return false;
	if (json_says(pull, "state", "merged") && !json_says(known, "proposal", "approved") &&
	    !approve(snapshot->office, id, error))
		return false;
	return remember(store, id, pull, NULL, error);
}

static bool is_worth_asking(bool *out, Store *store, GError **error)
{
	g_autoptr(json_t) rows =
		store_rows(store, error,
			   "SELECT 1 FROM proposals WHERE state = 'open' OR (state = 'refused' AND "
			   "changed > ?)"
			   " UNION ALL SELECT 1 FROM pulls WHERE state = 'open' LIMIT 1",
			   NUMBER(clock_now() - LATE_COMMENT));

	*out = json_array_size(rows) > 0;
	return rows != NULL;
}

/* On another forge or repository, the same numbers are other people's pull requests. */
static bool forget_former_place(const Office *office, GError **error)
{
	g_autofree char *place = link_git_url(office->host->link), *former = NULL;
	Store *store = office->store;

	if (!store_get(&former, store, PLACE_KEY, error))
		return false;
	return g_strcmp0(former, place) == 0 ||
	       (store_run(store, error, "DELETE FROM pulls WHERE number") &&
		store_run(store, error, "DELETE FROM notes WHERE key IN (?, ?)", TEXT(SINCE_KEY),
			  TEXT(ETAG_KEY)) &&
		store_set(store, PLACE_KEY, place, error));
}

/* A branch may have had several pull requests, and only its last one counts. */
static json_t *last_by_branch(const json_t *pulls, const char *base)
{
	json_t *last = json_object();

	json_each (pull, pulls) {
		const char *branch = json_get_text(pull, "branch");

		if (branch && g_str_has_prefix(branch, "proposal/") &&
		    json_says(pull, "base", base) &&
		    json_get_int(pull, "number") >
			    json_get_int(json_object_get(last, branch), "number"))
			json_object_set(last, branch, pull);
	}
	return last;
}

bool pulls_read(const Snapshot *snapshot, Forge *forge, GError **error)
{
	Store *store = snapshot->office->store;
	g_autofree char *note = NULL, *etag = NULL;
	bool ask;

	if (!forget_former_place(snapshot->office, error) || !is_worth_asking(&ask, store, error) ||
	    !store_get(&note, store, SINCE_KEY, error) || !store_get(&etag, store, ETAG_KEY, error))
		return false;
	if (!ask)
		return true;

	/* By the forge's clock, which need not agree with ours. */
	gint64 since = note ? g_ascii_strtoll(note, NULL, 10) : 0;
	g_autoptr(json_t) pulls = forge_list_pulls(forge, &since, &etag, error);
	g_autoptr(json_t) last = last_by_branch(pulls, snapshot->office->branch);
	const char *branch;
	json_t *pull;

	json_object_foreach (last, branch, pull)
		if (!read_pull(snapshot, forge, pull, error))
			return false;
	return pulls &&
	       store_run(store, error, "REPLACE INTO notes VALUES (?, ?)", TEXT(SINCE_KEY),
			 NUMBER(since)) &&
	       store_set(store, ETAG_KEY, etag, error);
}

static json_t *list_work(Store *store, GError **error)
{
	return store_rows(store, error,
			  "SELECT proposals.*, number, pulls.state AS pull, url, updated FROM "
			  "proposals LEFT JOIN pulls USING (id)"
			  " WHERE proposals.state = 'open' AND (pulls.state IS NULL OR pulls.state "
			  "= 'closed' OR"
			  " (pulls.state = 'open' AND pulls.head IS NOT proposals.head))"
			  " UNION ALL SELECT proposals.*, number, pulls.state, url, updated FROM "
			  "pulls JOIN proposals USING (id)"
			  " WHERE pulls.state = 'open' AND proposals.state != 'open' LIMIT ?",
			  NUMBER(WRITES_AT_ONCE));
}

bool pulls_are_behind(bool *out, Office *office, GError **error)
{
	g_autoptr(json_t) work = list_work(office->store, error);

	*out = json_array_size(work) > 0;
	return work != NULL;
}

/* One that the forge will not close has been merged meanwhile. */
static bool close_pull(Store *store, Forge *forge, const json_t *row, GError **error)
{
	g_autoptr(json_t) fields = json_pack("{s:s}", "state", "closed");
	g_autoptr(GError) local = NULL;
	g_autoptr(json_t) closed =
		forge_edit_pull(forge, json_get_int(row, "number"), fields, &local);

	if (!closed && !error_is(local, ERROR_INVALID) && !error_is(local, ERROR_NOT_FOUND))
		return fail_with(error, &local);
	return store_run(
		store, error,
		"UPDATE pulls SET state = 'closed', updated = max(updated, ?) WHERE id = ?",
		NUMBER(json_get_int(closed, "updated")), TEXT(json_get_text(row, "id")));
}

static bool show_proposal(const Snapshot *snapshot, Forge *forge, json_t *row, GError **error)
{
	Office *office = snapshot->office;
	g_autofree char *branch = record_branch(row);
	g_autoptr(GError) local = NULL;
	git_oid head = record_id(row, "head");

	if (!mirror_is_published(office, branch, &head))
		return true;

	g_autoptr(json_t) page = page_compose(snapshot, row, error);

	if (!page)
		return false;
	if (json_says(row, "pull", "closed"))
		json_set_text(page, "state", "open");
	json_set_text(row, "state", "open");

	gint64 number = json_get_int(row, "number");
	g_autoptr(json_t) edited = number ? forge_edit_pull(forge, number, page, &local) : NULL;

	if (edited)
		return remember(office->store, json_get_text(row, "id"), row, HEX(&head), error);
	/* A forge may refuse to reopen one whose branch was deleted. */
	if (local && !error_is(local, ERROR_NOT_FOUND) &&
	    !(error_is(local, ERROR_INVALID) && json_says(row, "pull", "closed")))
		return fail_with(error, &local);

	g_autoptr(json_t) pull =
		forge_create_pull(forge, branch, office->branch, json_get_text(page, "title"),
				  json_get_text(page, "body"), error);

	return pull && remember(office->store, json_get_text(row, "id"), pull, HEX(&head), error);
}

bool pulls_write(const Snapshot *snapshot, Forge *forge, GError **error)
{
	g_autoptr(json_t) work = list_work(snapshot->office->store, error);
	g_autoptr(GError) refusal = NULL;

	json_each (row, work) {
		g_autoptr(GError) local = NULL;

		if (json_says(row, "state", "open")
			    ? show_proposal(snapshot, forge, row, &local)
			    : close_pull(snapshot->office->store, forge, row, &local))
			continue;
		/* One that the forge refuses must not keep the others back. */
		if (!error_is(local, ERROR_INVALID))
			return fail_with(error, &local);
		if (!refusal)
			refusal = g_steal_pointer(&local);
	}
	return work && (!refusal || fail_with(error, &refusal));
}
