#include "sync/pulls.h"

#include "base/clock.h"
#include "base/text.h"
#include "office/people.h"
#include "proposal/record.h"
#include "repo/branch.h"
#include "sync/mirror.h"
#include "sync/page.h"

#define SINCE_KEY "pulls-since"
#define ETAG_KEY "pulls-etag"

enum {
	/* A comment may come a little after the closing. */
	LATE_COMMENT = HOUR,
	REASON_LIMIT = 4000,
	/* At GitHub's pace, more would outlast the lease. */
	WRITES_AT_ONCE = 150,
};

/* Comments never approve, and only those of the office's own people reach an agent. */
static bool read_reason(json_t *proposal, const Rules *rules, Forge *forge, const json_t *pull,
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

		json_object_set_new(
			proposal, "reason",
			people_is_owner(rules->people, person)
				? json_text(text)
				: json_sprintf("%s, who is not an owner, wrote: %s", person, text));
	}
	return comments != NULL;
}

static bool refuse(const Snapshot *snapshot, Forge *forge, const json_t *pull, const char *id,
		   bool is_news, GError **error)
{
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
	if (reason)
		json_set_text(proposal, "reason", reason);
	return (!is_open || git_oid_is_zero(&head) ||
		branch_move(office->repo, branch, &head, &(git_oid){ 0 }, error)) &&
	       record_change(office, proposal, "refused", error);
}

static bool remember(Store *store, const char *id, const json_t *pull, const char *head,
		     GError **error)
{
	return store_run(store, error,
			 "INSERT INTO pulls VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE "
			 "SET number = ?2,"
			 " state = ?3, updated = ?4, url = ?5, head = coalesce(?6, head)",
			 TEXT(id), NUMBER(json_get_int(pull, "number")),
			 TEXT(json_get_text(pull, "state")), NUMBER(json_get_int(pull, "updated")),
			 TEXT(json_get_text(pull, "url")), TEXT(head));
}

static bool read_pull(const Snapshot *snapshot, Forge *forge, const json_t *pull, GError **error)
{
	Store *store = snapshot->office->store;
	g_autoptr(json_t) rows =
		store_rows(store, error,
			   "SELECT id, proposals.state AS proposal, number, pulls.state, updated "
			   "FROM proposals LEFT JOIN pulls"
			   " USING (id) WHERE id = ?2 AND 'proposal/' || agent || '/' || id = ?1",
			   TEXT(json_get_text(pull, "branch")),
			   TEXT(strrchr(json_get_text(pull, "branch"), '/') + 1));
	const json_t *known = json_array_get(rows, 0);
	const char *id = json_get_text(known, "id");

	if (!known || json_get_int(pull, "number") < json_get_int(known, "number"))
		return rows != NULL;

	bool is_news = !json_says(known, "state", "closed");
	bool matters = json_says(known, "proposal", "open") ||
		       (json_says(known, "proposal", "refused") && json_get_int(known, "number"));

	if (json_says(pull, "state", "closed") && matters &&
	    (is_news || json_get_int(pull, "updated") != json_get_int(known, "updated")) &&
	    !refuse(snapshot, forge, pull, id, is_news, error))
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

bool pulls_read(const Snapshot *snapshot, Forge *forge, GError **error)
{
	Store *store = snapshot->office->store;
	g_autofree char *note = NULL, *etag = NULL;
	bool ask;

	if (!is_worth_asking(&ask, store, error) || !store_get(&note, store, SINCE_KEY, error) ||
	    !store_get(&etag, store, ETAG_KEY, error))
		return false;
	if (!ask)
		return true;

	/* By the forge's clock, which need not agree with ours. */
	gint64 since = note ? g_ascii_strtoll(note, NULL, 10) : 0;
	g_autoptr(json_t) pulls = forge_list_pulls(forge, since, &etag, error);

	json_each (pull, pulls) {
		const char *branch = json_get_text(pull, "branch");

		since = MAX(since, json_get_int(pull, "updated"));
		if (branch && g_str_has_prefix(branch, "proposal/") &&
		    json_says(pull, "base", snapshot->office->branch) &&
		    !read_pull(snapshot, forge, pull, error))
			return false;
	}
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

	if (!forge_edit_pull(forge, json_get_int(row, "number"), fields, &local) &&
	    !error_is(local, ERROR_INVALID) && !error_is(local, ERROR_NOT_FOUND))
		return fail_with(error, &local);
	return store_run(store, error, "UPDATE pulls SET state = 'closed' WHERE id = ?",
			 TEXT(json_get_text(row, "id")));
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
	if (json_get_int(row, "number") &&
	    forge_edit_pull(forge, json_get_int(row, "number"), page, &local))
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
