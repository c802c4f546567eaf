#include "trust/verdict.h"

#include "office/people.h"
#include "office/protected.h"
#include "office/switch.h"
#include "trust/authority.h"
#include "trust/proof.h"
#include "trust/signature.h"
#include "trust/slip.h"
#include "trust/updates.h"

typedef struct {
	Office *office;
	const json_t *authority, *people, *update;
	git_oid before, after;
	GArray *commits;
	const char *person; /* who made the update itself, or NULL */
	json_t *held;	    /* paths */
	json_t *accepted;
} Trial;

static void trial_clear(Trial *trial)
{
	g_clear_pointer(&trial->commits, g_array_unref);
	json_decref(trial->held);
	json_decref(trial->accepted);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

bool verdict_guards(const char *path, bool is_folder, const void *unused G_GNUC_UNUSED)
{
	return is_folder || path_is_protected(path) || g_str_has_prefix(path, "specs/");
}

static bool is_item(const char *path)
{
	return g_str_has_prefix(path, "outbox/");
}

bool verdict_only_revokes(const Change *change)
{
	bool is_switch = g_str_has_prefix(change->path, "arm/");

	if (is_switch && g_str_has_suffix(change->path, PAUSED_SUFFIX))
		return !change->old.mode;
	return (is_switch || is_item(change->path)) && !change->new.mode;
}

static bool is_by_signature(const Trial *trial)
{
	return authority_approval(trial->authority) == APPROVAL_SIGNATURE;
}

static bool open_trial(Trial *trial, Office *office, const json_t *authority, const json_t *update,
		       GError **error)
{
	*trial = (Trial){ .office = office,
			  .authority = authority,
			  .people = json_object_get(authority, "people"),
			  .update = update,
			  .before = update_id(update, "before"),
			  .after = update_id(update, "after"),
			  .held = json_array(),
			  .accepted = json_array() };
	trial->person = people_by_login(trial->people, json_get_text(update, "login"));
	trial->commits = repo_commits_since(office->repo, &trial->after, &trial->before, error);
	return trial->commits && (!is_by_signature(trial) ||
				  signature_find_signer(&trial->person, office->repo, &trial->after,
							trial->people, error));
}

static char *item_id(const char *path)
{
	return is_item(path) && g_str_has_suffix(path, ".txt")
		       ? g_strndup(path + strlen("outbox/"), strlen(path) - strlen("outbox/.txt"))
		       : NULL;
}

/* The record of proposals may not have been read yet, so the update itself is asked too. */
static char *find_drafter(const Trial *trial, const char *id)
{
	g_autoptr(json_t) rows = store_rows(trial->office->store, NULL,
					    "SELECT agent FROM proposals WHERE id = ?", TEXT(id));
	const char *pull = json_get_text(trial->update, "pull");
	g_auto(GStrv) parts = g_strsplit(pull ? pull : "", "/", 3);

	if (json_array_size(rows))
		return g_strdup(json_get_text(json_array_get(rows, 0), "agent"));
	if (g_strv_length(parts) == 3 && g_str_equal(parts[2], id))
		return g_strdup(parts[1]);
	for (guint i = 0; i < trial->commits->len; i++) {
		g_autoptr(git_commit) commit = repo_commit(
			trial->office->repo, &g_array_index(trial->commits, git_oid, i), NULL);
		g_auto(GStrv) ids = commit ? repo_trailers(commit, TRAILER_PROPOSAL) : NULL;

		if (ids && g_strv_contains((const char **)ids, id))
			return g_strdup(git_commit_author(commit)->name);
	}
	return NULL;
}

static const char *merged_proposal(const Trial *trial)
{
	const char *pull = json_get_text(trial->update, "pull");

	return pull && g_str_has_prefix(pull, "proposal/") ? pull + strlen("proposal/") : NULL;
}

static char *component_behind(const Trial *trial, const char *path)
{
	g_autofree char *id = item_id(path);
	const char *proposal = merged_proposal(trial);

	if (id)
		return find_drafter(trial, id);
	return proposal ? g_strndup(proposal, strcspn(proposal, "/"))
			: authority_component_of(path);
}

static bool introduces(bool *out, const git_commit *commit, const char *path, Entry *own,
		       GError **error)
{
	git_repository *repo = git_commit_owner(commit);
	g_autoptr(git_tree) tree = tree_open(repo, git_commit_id(commit), error);

	if (!tree || !tree_find(own, tree, path, error))
		return false;
	*out = git_commit_parentcount(commit) || own->mode;
	for (unsigned i = 0; *out && i < git_commit_parentcount(commit); i++) {
		g_autoptr(git_tree) parent =
			tree_open(repo, git_commit_parent_id(commit, i), error);
		Entry inherited;

		if (!parent || !tree_find(&inherited, parent, path, error))
			return false;
		*out = !entry_equal(own, &inherited);
	}
	return true;
}

/* A signed merge may be a mere `git pull` of someone else's push. So it proves only the proposal
 * that its message names, and all else must be signed in the commits that wrote it. */
static bool is_signed(bool *out, const Trial *trial, const Change *change, const char *component,
		      GError **error)
{
	git_repository *repo = trial->office->repo;
	g_autoptr(git_commit) last = repo_commit(repo, &trial->after, error);
	g_autofree char *id = item_id(change->path);
	g_autofree char *branch =
		id && component ? g_strjoin("/", "proposal", component, id, NULL) : NULL;

	*out = last && branch && !change->old.mode && strstr(git_commit_summary(last), branch) &&
	       authority_allows(trial->authority, trial->person, component);
	if (!last || *out)
		return last != NULL;
	for (guint i = 0; i < trial->commits->len; i++) {
		const git_oid *each = &g_array_index(trial->commits, git_oid, i);
		g_autoptr(git_commit) commit = repo_commit(repo, each, error);
		const char *signer = trial->person;
		bool wrote_it;
		Entry own;

		if (!commit || !introduces(&wrote_it, commit, change->path, &own, error))
			return false;
		if (!wrote_it)
			continue;
		if (!git_oid_equal(each, &trial->after) &&
		    !signature_find_signer(&signer, repo, each, trial->people, error))
			return false;
		if (!authority_allows(trial->authority, signer, component)) {
			*out = false;
			return true;
		}
		*out = *out || entry_equal(&own, &change->new);
	}
	return true;
}

/* Leaves *why NULL when the change is proven. */
static bool find_doubt(char **why, const Trial *trial, const Change *change, GError **error)
{
	g_autofree char *component = component_behind(trial, change->path);
	g_autofree char *id = item_id(change->path);
	const char *owner = authority_owner(trial->authority, component);
	const char *login = json_get_text(trial->update, "login"),
		   *proposal = merged_proposal(trial);
	bool is_proven = authority_allows(trial->authority, trial->person, component);

	if (is_by_signature(trial) && !is_signed(&is_proven, trial, change, component, error))
		return false;
	if (!is_proven && is_by_signature(trial))
		*why = g_strdup_printf("it is not signed by %s", owner ? owner : "an owner");
	else if (!is_proven && !login)
		*why = g_strdup("the forge does not say who brought it");
	else if (!is_proven)
		*why = g_strdup_printf("%s brought it, and only %s may approve it", login,
				       owner ? owner : "an owner");
	else if (proposal && path_is_protected(change->path) &&
		 (change->old.mode ||
		  g_strcmp0(id, strrchr(json_get_text(trial->update, "pull"), '/') + 1) != 0))
		*why = g_strdup(
			"it came with an agent's proposal, which may not change a protected path");
	return true;
}

static json_t *find_hold(Store *store, const char *path, const Entry *entry, GError **error)
{
	return store_rows(store, error, "SELECT * FROM holds WHERE path = ? AND blob = ?",
			  TEXT(path), TEXT(HEX(&entry->id)));
}

static bool forget_holds(Store *store, const char *path, GError **error)
{
	return store_run(store, error, "DELETE FROM holds WHERE path = ?", TEXT(path));
}

/* An edit keeps the rest of a file, so it would launder what is held there. Arming and flagging are
 * different: each is an approval of the whole. */
static bool inherits_doubt(git_repository *repo, const Change *change)
{
	if (!is_item(change->path))
		return !g_str_has_prefix(change->path, "arm/") && change->new.mode;

	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
	g_autoptr(GBytes) bytes = entry_read(repo, &change->old, change->path, MESSAGE_LIMIT, NULL);
	g_autoptr(Message) message = bytes ? message_parse(bytes, change->path, utc, NULL) : NULL;

	return !message || message->approved == FLAG_TRUE;
}

static bool judge_change(Trial *trial, const Change *change, const json_t *earlier, GError **error)
{
	Store *store = trial->office->store;
	g_autoptr(json_t) slip_rows = find_hold(store, change->path, &change->new, error);
	Entry proven = earlier ? hold_replaced(earlier) : change->old;
	g_autofree char *why = g_strdup(json_get_text(json_array_get(slip_rows, 0), "why"));
	bool is_undone = earlier && entry_equal(&proven, &change->new) && !is_item(change->path);

	if (!slip_rows || !forget_holds(store, change->path, error))
		return false;
	if (is_undone || verdict_only_revokes(change))
		return true;
	if (!why && !find_doubt(&why, trial, change, error))
		return false;
	if (!why && earlier && inherits_doubt(trial->office->repo, change))
		why = g_strdup("it was edited from content that is held");
	if (!why)
		return true;
	json_array_append_new(trial->held, json_text(change->path));
	return holds_add(store,
			 &(Change){ .path = change->path, .old = proven, .new = change->new }, why,
			 error);
}

/* Only a commit that is a whole update by itself speaks for the one who made it: inside a pull
 * request or a longer push, the words could be anyone's. */
static GStrv read_orders(const Trial *trial, const char *trailer)
{
	g_autoptr(git_commit) commit =
		trial->commits->len == 1 && !json_object_get(trial->update, "pull")
			? repo_commit(trial->office->repo, &trial->after, NULL)
			: NULL;

	return commit && !proof_is_from_agent(commit) ? repo_trailers(commit, trailer)
						      : g_new0(char *, 1);
}

static bool obey_orders(const Trial *trial, GError **error)
{
	g_auto(GStrv) accepted = read_orders(trial, TRAILER_ACCEPT);
	g_auto(GStrv) retired = read_orders(trial, TRAILER_RETIRE);
	Store *store = trial->office->store;

	for (char **name = retired; *name; name++)
		if (authority_allows(trial->authority, trial->person, *name) &&
		    !proof_retire(store, *name, &trial->after, error))
			return false;
	for (char **pair = accepted; *pair; pair++) {
		const char *space = strchr(*pair, ' ');
		g_autofree char *component = space ? component_behind(trial, space + 1) : NULL;

		if (!authority_allows(trial->authority, trial->person, component))
			continue;
		json_array_append_new(trial->accepted, json_text(*pair));
		if (!holds_lift(store, *pair, error))
			return false;
	}
	return true;
}

static bool keep_verdict(const Trial *trial, GError **error)
{
	g_autoptr(json_t) verdict = json_deep_copy(trial->update);

	json_set_text(verdict, "proof", json_get_text(trial->authority, "approval"));
	json_set_text(verdict, "person", trial->person);
	json_object_set(verdict, "held", trial->held);
	json_object_set(verdict, "accepted", trial->accepted);

	g_autofree char *text = json_line(verdict);

	return store_run(trial->office->store, error, "INSERT INTO verdicts (verdict) VALUES (?)",
			 TEXT(text));
}

/* Leaves only the holds that this update's own merging causes. A proposal's merge gets the stricter
 * test in find_doubt. */
static bool find_slips(const Trial *trial, const GPtrArray *changes, GError **error)
{
	g_autoptr(json_t) candidates = NULL;

	for (guint i = 0; i < changes->len; i++)
		if (!forget_holds(trial->office->store, ((Change *)changes->pdata[i])->path, error))
			return false;
	for (guint i = 0; changes->len && !merged_proposal(trial) && i < trial->commits->len; i++)
		if (!slip_judge(trial->office, &g_array_index(trial->commits, git_oid, i),
				&candidates, error))
			return false;
	return true;
}

bool verdict_pass(Office *office, const json_t *authority, const json_t *update, GError **error)
{
	g_auto(Trial) trial = { 0 };

	if (!open_trial(&trial, office, authority, update, error))
		return false;

	g_autoptr(git_tree) old = tree_open(office->repo, &trial.before, error);
	g_autoptr(git_tree) new = old ? tree_open(office->repo, &trial.after, error) : NULL;
	g_autoptr(GPtrArray) changes =
		new ? tree_compare(old, new, verdict_guards, NULL, error) : NULL;
	g_autoptr(json_t) holds = changes ? holds_load(office->store, error) : NULL;
	g_autoptr(json_t) earlier = holds_in(holds, old, error);

	if (!earlier || !find_slips(&trial, changes, error))
		return false;
	for (guint i = 0; i < changes->len; i++) {
		const Change *change = changes->pdata[i];

		if (!judge_change(&trial, change, json_object_get(earlier, change->path), error))
			return false;
	}
	return obey_orders(&trial, error) && keep_verdict(&trial, error);
}

bool verdict_accepts_all(bool *accepts, Office *office, const json_t *authority,
			 const json_t *update, GError **error)
{
	g_autofree char *order = g_strconcat(json_get_text(update, "before"), " " HELD_ALL, NULL);
	git_oid after = update_id(update, "after");
	g_autoptr(git_commit) commit = repo_commit(office->repo, &after, error);
	g_auto(Trial) trial = { 0 };

	*accepts = false;
	if (!commit || !strstr(git_commit_message(commit), order))
		return commit != NULL;
	if (!open_trial(&trial, office, authority, update, error))
		return false;

	g_auto(GStrv) accepted = read_orders(&trial, TRAILER_ACCEPT);

	*accepts = g_strv_contains((const char **)accepted, order) &&
		   authority_allows(authority, trial.person, NULL);
	return !*accepts || keep_verdict(&trial, error);
}
