#include "audit/audit.h"

#include "audit/history.h"
#include "office/switch.h"
#include "outbox/ledger.h"
#include "proposal/record.h"
#include "proposal/review.h"
#include "repo/branch.h"
#include "repo/logbook.h"
#include "trust/proof.h"
#include "trust/revoke.h"
#include "trust/trial.h"
#include "trust/updates.h"

typedef struct {
	const Snapshot *snapshot;
	git_repository *repo;
	gint64 time;
	const char *only; /* the path of the one item that is asked about, if any */
	json_t *ledger;	  /* an item's hash to its last entry */
	json_t *arrivals; /* a path to {blob, mode, step}: what last came with proof */
	json_t *doubted;  /* the same for what came after it without; a deletion has mode 0 */
} Inquiry;

static json_t *read_ledger(const Office *office, gint64 time, GError **error)
{
	bool from_start;
	git_oid tip;
	g_autoptr(json_t) entries =
		branch_tip(&tip, office->repo, office->space, LEDGER_BRANCH, error)
			? logbook_read(&from_start, office->repo, LEDGER_BRANCH, &tip,
				       &(git_oid){ 0 }, error)
			: NULL;
	json_t *items = entries ? json_object() : NULL;

	json_each (entry, entries) {
		const char *hash = json_get_text(entry, "item");
		const json_t *known = json_object_get(items, hash);

		if (!hash || json_get_int(entry, "at") > time || json_says(known, "event", "sent"))
			continue;
		if (!json_get_text(entry, "blob"))
			json_set_text(entry, "blob", json_get_text(known, "blob"));
		json_object_set(items, hash, entry);
	}
	return items;
}

static bool takes_part(const char *path, bool is_folder, const void *only)
{
	if (is_folder)
		return g_str_equal(path, "arm") || g_str_equal(path, "outbox");
	if (only)
		return g_str_equal(path, only);
	return g_str_has_prefix(path, "outbox/")
		       ? g_str_has_suffix(path, ".txt")
		       : g_str_has_prefix(path, "arm/") && !g_str_equal(path, "arm/README.md");
}

static const json_t *find_receipt(const Inquiry *inquiry, const char *path)
{
	g_autofree char *id = trial_item_id(path);
	g_autofree char *hash = id ? ledger_hash(id) : NULL;

	return json_object_get(inquiry->ledger, hash);
}

static Entry entry_of(const json_t *arrival)
{
	return (Entry){ .id = update_id(arrival, "blob"),
			.mode = (git_filemode_t)json_get_int(arrival, "mode") };
}

/* What counts for an item that left, or may have, is the approval of the content that did. */
static bool has_left(const Inquiry *inquiry, const char *path, const Entry *next)
{
	const json_t *receipt = find_receipt(inquiry, path);
	bool may_have =
		json_says(receipt, "event", "unknown") || json_says(receipt, "event", "claimed");

	return (json_says(receipt, "event", "sent") || (may_have && !next->mode)) &&
	       json_get_text(receipt, "blob") &&
	       json_says(json_object_get(inquiry->arrivals, path), "blob",
			 json_get_text(receipt, "blob"));
}

static void put_in_force(Inquiry *inquiry, const char *path, json_t *arrival)
{
	Entry entry = entry_of(arrival);

	if (has_left(inquiry, path, &entry))
		return;
	if (entry.mode)
		json_object_set(inquiry->arrivals, path, arrival);
	else
		json_object_del(inquiry->arrivals, path);
}

static void note_change(Inquiry *inquiry, json_t *step, const Change *change)
{
	Change net = { .path = change->path,
		       .old = entry_of(json_object_get(inquiry->arrivals, change->path)),
		       .new = change->new };
	g_autoptr(json_t) arrival = json_pack("{s:s, s:i, s:O}", "blob", HEX(&change->new.id),
					      "mode", (int)change->new.mode, "step", step);

	json_object_del(inquiry->doubted, change->path);
	if (g_str_has_prefix(change->path, "arm/") && entry_equal(&net.old, &net.new))
		return;
	if (history_holds(step, change->path) ||
	    (json_says(step, "proof", PROOF_AWAITED) && !revokes_only(inquiry->repo, &net)))
		json_object_set(inquiry->doubted, change->path, arrival);
	else
		put_in_force(inquiry, change->path, arrival);
}

/* After a rewrite, whoever accepts ALL answers for what has no verdict of its own. */
static void note_vouching(Inquiry *inquiry, json_t *step)
{
	const char *path;
	json_t *arrival;

	json_object_foreach (inquiry->arrivals, path, arrival)
		if (json_says(json_object_get(arrival, "step"), "proof", "branch") &&
		    !find_receipt(inquiry, path))
			json_object_set(arrival, "step", step);
}

static void note_acceptance(Inquiry *inquiry, json_t *step, const char *pair)
{
	const char *path = pair && strchr(pair, ' ') ? strchr(pair, ' ') + 1 : "";
	json_t *arrival = json_object_get(inquiry->doubted, path);

	if (g_str_equal(path, HELD_ALL))
		note_vouching(inquiry, step);
	if (!arrival || !g_str_has_prefix(pair, json_get_text(arrival, "blob")))
		return;
	json_object_set(arrival, "step", step);
	put_in_force(inquiry, path, arrival);
	json_object_del(inquiry->doubted, path);
}

static bool replay(Inquiry *inquiry, json_t *step, GError **error)
{
	git_oid before = update_id(step, "before"), after = update_id(step, "after");
	g_autoptr(git_tree) old =
		git_oid_is_zero(&before) ? NULL : tree_open(inquiry->repo, &before, error);
	g_autoptr(git_tree) new =
		old || git_oid_is_zero(&before) ? tree_open(inquiry->repo, &after, error) : NULL;
	g_autoptr(GPtrArray) changes =
		new ? tree_compare(old, new, takes_part, inquiry->only, error) : NULL;

	if (!changes)
		return false;
	for (guint i = 0; i < changes->len; i++)
		note_change(inquiry, step, changes->pdata[i]);
	json_each (pair, json_object_get(step, "accepted"))
		note_acceptance(inquiry, step, json_string_value(pair));
	return true;
}

/* Why it is not in force, or NULL. */
static const char *doubt_of(const Inquiry *inquiry, const char *path, const json_t *arrival)
{
	if (json_object_get(inquiry->doubted, path) != arrival)
		return NULL;
	return json_says(json_object_get(arrival, "step"), "proof", PROOF_AWAITED) ? "pending"
										   : "held";
}

static json_t *describe_arrival(const json_t *arrival, const char *time_key)
{
	const json_t *step = json_object_get(arrival, "step");

	return json_pack("{s:o, s:s?, s:s, s:s}", time_key, json_time(json_get_int(step, "at")),
			 "by", json_get_text(step, "by"), "proof", json_get_text(step, "proof"),
			 "commit", json_get_text(step, "after"));
}

static json_t *describe_switch(const Inquiry *inquiry, const char *path, const json_t *arrival)
{
	git_oid commit = update_id(json_object_get(arrival, "step"), "after");
	g_autoptr(git_tree) tree = tree_open(inquiry->repo, &commit, NULL);
	const char *file = path + strlen("arm/");
	Switch state = tree ? switch_read(&(Files){ .tree = tree }, file,
					  inquiry->snapshot->rules->zone, NULL)
			    : (Switch){ 0 };
	bool is_pause = g_str_has_suffix(file, PAUSED_SUFFIX);
	g_autofree char *name =
		g_strndup(file, strlen(file) - (is_pause ? strlen(PAUSED_SUFFIX) : 0));
	json_t *row = describe_arrival(arrival, "since");

	json_set_text(row, "name", name);
	if (doubt_of(inquiry, path, arrival))
		json_set_text(row, "state", doubt_of(inquiry, path, arrival));
	else if (state.broken ? !is_pause : state.until && state.until <= inquiry->time)
		json_set_text(row, "state", "ended");
	else
		json_set_text(row, "state", is_pause ? "paused" : "armed");
	return row;
}

static bool add_origin(json_t *row, const Inquiry *inquiry, GError **error)
{
	static const char *const trailers[][2] = { { "run", "Reeve-Run" },
						   { "model", "Reeve-Model" },
						   { "rules", "Reeve-Rules" } };
	g_autoptr(json_t) proposal = NULL;

	if (!record_get(&proposal, inquiry->snapshot->office, json_get_text(row, "id"), error))
		return false;

	g_autoptr(git_commit) commit =
		proposal ? review_agents_commit(inquiry->repo, proposal) : NULL;

	json_set_text(row, "agent", json_get_text(proposal, "agent"));
	for (size_t i = 0; i < G_N_ELEMENTS(trailers); i++) {
		g_auto(GStrv) values = commit ? repo_trailers(commit, trailers[i][1]) : NULL;

		json_set_text(row, trailers[i][0], values ? values[0] : NULL);
	}
	json_object_set_new(row, "instructions",
			    json_get_text(row, "rules")
				    ? json_sprintf("%s:agents/%s.md", json_get_text(row, "rules"),
						   json_get_text(row, "agent"))
				    : json_null());
	return true;
}

static const char *state_of(const Inquiry *inquiry, const char *path, const json_t *arrival)
{
	const json_t *receipt = find_receipt(inquiry, path);
	Entry entry = { .id = update_id(arrival, "blob"), .mode = GIT_FILEMODE_BLOB };

	for (const char *const *event = WORDS("sent", "failed", "unknown", "claimed"); *event;
	     event++)
		if (json_says(receipt, "event", *event))
			return *event;

	g_autoptr(GBytes) bytes = entry_read(inquiry->repo, &entry, path, MESSAGE_LIMIT, NULL);
	g_autoptr(Message) message =
		bytes ? message_parse(bytes, path, inquiry->snapshot->rules->zone, NULL) : NULL;

	if (message && message->approved != FLAG_TRUE)
		return "draft";
	if (doubt_of(inquiry, path, arrival))
		return doubt_of(inquiry, path, arrival);
	if (message && message->expires && message->expires <= inquiry->time)
		return "expired";
	return message ? "flagged" : "held";
}

static bool describe_all(json_t *audit, const Inquiry *inquiry, GError **error)
{
	g_autoptr(json_t) shown = json_copy(inquiry->arrivals);
	const char *path;
	json_t *arrival;

	/* A switch stays as it last stood proven, and an item does not. */
	json_object_foreach (inquiry->doubted, path, arrival) {
		Entry entry = entry_of(arrival);

		if (entry.mode &&
		    (g_str_has_prefix(path, "arm/") ? !json_object_get(shown, path)
						    : !has_left(inquiry, path, &entry)))
			json_object_set(shown, path, arrival);
	}
	json_object_foreach (shown, path, arrival) {
		if (g_str_has_prefix(path, "arm/")) {
			json_array_append_new(json_object_get(audit, "switches"),
					      describe_switch(inquiry, path, arrival));
			continue;
		}

		g_autofree char *id = trial_item_id(path);
		json_t *row = describe_arrival(arrival, "approved");

		json_array_append_new(json_object_get(audit, "messages"), row);
		json_set_text(row, "id", id);
		json_set_text(row, "state", state_of(inquiry, path, arrival));
		if (g_strv_contains(WORDS("draft", "held", "pending"), json_get_text(row, "state")))
			json_set_text(row, "approved", NULL);
		json_object_set_new(
			row, "sent",
			json_time(json_says(row, "state", "sent")
					  ? json_get_int(find_receipt(inquiry, path), "at")
					  : 0));
		if (!add_origin(row, inquiry, error))
			return false;
	}
	return true;
}

json_t *audit_take(const Snapshot *snapshot, gint64 time, bool to_the_end, const char *id,
		   GError **error)
{
	g_autofree char *only = id ? trial_item_path(id) : NULL;
	gint64 until = to_the_end ? G_MAXINT64 : time;
	g_autoptr(json_t) ledger = record_sync(snapshot->office, error)
					   ? read_ledger(snapshot->office, until, error)
					   : NULL;

	/* Hashing every past version of the outbox is a quarter of the work. Git does not do so
	 * either, having done it as it fetched them, and nothing acts on an audit. */
	repo_check_ids(false);

	g_autoptr(json_t) steps = ledger ? history_read(snapshot, until, error) : NULL;

	repo_check_ids(true);

	g_autoptr(json_t) arrivals = json_object(), doubted = json_object();
	Inquiry inquiry = { .snapshot = snapshot,
			    .repo = snapshot->office->repo,
			    .time = time,
			    .only = only,
			    .ledger = ledger,
			    .arrivals = arrivals,
			    .doubted = doubted };

	json_each (step, steps)
		if (!replay(&inquiry, step, error))
			return NULL;

	g_autoptr(json_t) audit =
		json_pack("{s:o, s:s?, s:[], s:[]}", "at", json_time(time), "commit",
			  json_get_text(json_array_get(steps, json_array_size(steps) - 1), "after"),
			  "switches", "messages");

	return steps && describe_all(audit, &inquiry, error) ? g_steal_pointer(&audit) : NULL;
}
