#include "trust/verdict.h"

#include "office/people.h"
#include "office/protected.h"
#include "trust/authority.h"
#include "trust/proof.h"
#include "trust/revoke.h"
#include "trust/signature.h"
#include "trust/slip.h"
#include "trust/squash.h"
#include "trust/updates.h"

typedef struct {
	Office *office;
	const json_t *authority, *people, *update;
	git_oid before, after;
	GPtrArray *commits; /* of git_commit, parents first */
	const char *person; /* who made the update itself, or NULL */
	json_t *held;	    /* paths */
	json_t *accepted;
	json_t *earlier, *slips; /* by path: held before the update, and by its own merging */
} Trial;

static void trial_clear(Trial *trial)
{
	g_clear_pointer(&trial->commits, g_ptr_array_unref);
	json_decref(trial->held);
	json_decref(trial->accepted);
	json_decref(trial->earlier);
	json_decref(trial->slips);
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

bool verdict_needs_proof(git_repository *repo, const Change *change)
{
	return (is_item(change->path) || !entry_equal(&change->old, &change->new)) &&
	       !revokes_only(repo, change);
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
	trial->commits = g_ptr_array_new_with_free_func((GDestroyNotify)git_commit_free);

	g_autoptr(GArray) ids =
		repo_commits_since(office->repo, &trial->after, &trial->before, error);

	for (guint i = 0; ids && i < ids->len; i++) {
		git_commit *commit =
			repo_commit(office->repo, &g_array_index(ids, git_oid, i), error);

		if (!commit)
			return false;
		g_ptr_array_add(trial->commits, commit);
	}
	return ids && (!is_by_signature(trial) ||
		       signature_find_signer(&trial->person, office->repo, &trial->after,
					     trial->people, error));
}

/* Who answers for one of the update's commits: its signer, or whoever made the update. */
static bool find_maker(const char **person, const Trial *trial, const git_commit *commit,
		       GError **error)
{
	*person = trial->person;
	return !is_by_signature(trial) || git_oid_equal(git_commit_id(commit), &trial->after) ||
	       signature_find_signer(person, trial->office->repo, git_commit_id(commit),
				     trial->people, error);
}

static char *item_id(const char *path)
{
	return is_item(path) && g_str_has_suffix(path, ".txt")
		       ? g_strndup(path + strlen("outbox/"), strlen(path) - strlen("outbox/.txt"))
		       : NULL;
}

/* The record of proposals may not have been indexed yet, or be another host's. */
static char *find_drafter(const Trial *trial, const char *id)
{
	g_autoptr(json_t) rows = store_rows(trial->office->store, NULL,
					    "SELECT agent FROM proposals WHERE id = ?", TEXT(id));
	const char *pull = json_get_text(trial->update, "pull");
	g_auto(GStrv) parts = g_strsplit(pull ? pull : "", "/", 3);

	if (json_array_size(rows))
		return g_strdup(json_get_text(json_array_get(rows, 0), "agent"));

	char *recorded = json_object_size(json_object_get(trial->authority, "components"))
				 ? squash_find_agent(trial->office->repo, id)
				 : NULL;

	if (recorded)
		return recorded;
	if (g_strv_length(parts) == 3 && g_str_equal(parts[2], id))
		return g_strdup(parts[1]);
	for (guint i = 0; i < trial->commits->len; i++) {
		const git_commit *commit = trial->commits->pdata[i];
		g_auto(GStrv) ids = repo_trailers(commit, TRAILER_PROPOSAL);

		if (g_strv_contains((const char **)ids, id))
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

/* What one commit did to the path of a change. */
typedef struct {
	bool wrote;    /* it has what none of its parents has */
	bool gives;    /* it has the change's new side */
	bool replaces; /* a parent has the old side */
} Part;

static bool find_part(Part *out, const git_commit *commit, const Change *change, GError **error)
{
	git_repository *repo = git_commit_owner(commit);
	g_autoptr(git_tree) tree = tree_open(repo, git_commit_id(commit), error);
	Entry own;

	if (!tree || !tree_find(&own, tree, change->path, error))
		return false;
	*out = (Part){ .wrote = git_commit_parentcount(commit) || own.mode,
		       .gives = entry_equal(&own, &change->new) };
	for (unsigned i = 0; i < git_commit_parentcount(commit); i++) {
		g_autoptr(git_tree) parent =
			tree_open(repo, git_commit_parent_id(commit, i), error);
		Entry inherited;

		if (!parent || !tree_find(&inherited, parent, change->path, error))
			return false;
		out->wrote = out->wrote && !entry_equal(&own, &inherited);
		out->replaces = out->replaces || entry_equal(&inherited, &change->old);
	}
	return true;
}

static const char *subject_of(git_commit *commit)
{
	const char *subject = git_commit_summary(commit);

	return subject ? subject : "";
}

/* A signed merge may be a mere `git pull` of someone else's push. So it proves only the item of the
 * proposal that its subject names. */
static bool is_signed_merge(bool *out, const Trial *trial, const Change *change,
			    const char *component, GError **error)
{
	g_autofree char *id = change->old.mode || !component ? NULL : item_id(change->path);
	g_autofree char *branch = id ? g_strjoin("/", "proposal", component, id, NULL) : NULL;

	*out = false;
	for (guint i = 0; branch && !*out && i < trial->commits->len; i++) {
		git_commit *commit = trial->commits->pdata[i];
		const char *signer;
		Part part;

		if (!strstr(subject_of(commit), branch))
			continue;
		if (!find_part(&part, commit, change, error) ||
		    !find_maker(&signer, trial, commit, error))
			return false;
		*out = part.gives && part.replaces &&
		       authority_allows(trial->authority, signer, component);
	}
	return true;
}

/* Each commit that wrote the file must be signed. One of them must have begun from what was on the
 * branch, or anyone could merge an owner's stale work over it. */
static bool is_signed_work(bool *out, const Trial *trial, const Change *change,
			   const char *component, GError **error)
{
	bool gives = false, replaces = authority_allows(trial->authority, trial->person, component);

	*out = false;
	for (guint i = 0; i < trial->commits->len; i++) {
		const git_commit *commit = trial->commits->pdata[i];
		const char *signer;
		Part part;

		if (!find_part(&part, commit, change, error))
			return false;
		if (!part.wrote)
			continue;
		if (!find_maker(&signer, trial, commit, error))
			return false;
		if (!authority_allows(trial->authority, signer, component))
			return true;
		gives = gives || part.gives;
		replaces = replaces || part.replaces;
	}
	*out = gives && replaces;
	return true;
}

static bool is_own_item(const Change *change, const char *branch)
{
	g_autofree char *id = change->old.mode ? NULL : item_id(change->path);
	g_autofree char *ending = id ? g_strconcat("/", id, NULL) : NULL;

	return ending && g_str_has_suffix(branch, ending);
}

/* The forge knows of no pull request when a proposal is merged with git and pushed among other
 * work. */
static bool came_with_proposal(bool *out, const Trial *trial, const Change *change, GError **error)
{
	const char *pulled = merged_proposal(trial);

	*out = pulled && !is_own_item(change, pulled);
	for (guint i = 0; !*out && !is_by_signature(trial) && i < trial->commits->len; i++) {
		git_commit *commit = trial->commits->pdata[i];
		const char *named = git_commit_parentcount(commit) > 1
					    ? strstr(subject_of(commit), "proposal/")
					    : NULL;
		g_autofree char *branch = named ? g_strndup(named, strcspn(named, "' ")) : NULL;

		if (!branch || strstr(subject_of(commit), " into proposal/") ||
		    is_own_item(change, branch))
			continue;

		g_autoptr(GPtrArray) brought = tree_changes_of(commit, verdict_guards, NULL, error);

		if (!brought)
			return false;
		for (guint j = 0; j < brought->len; j++)
			*out = *out ||
			       g_str_equal(((Change *)brought->pdata[j])->path, change->path);
	}
	return true;
}

/* Leaves *why NULL when the change is proven. */
static bool find_doubt(char **why, const Trial *trial, const Change *change, GError **error)
{
	g_autofree char *component = component_behind(trial, change->path);
	const char *owner = authority_owner(trial->authority, component);
	const char *login = json_get_text(trial->update, "login");
	bool is_proven = authority_allows(trial->authority, trial->person, component), rode_along;

	if (is_by_signature(trial) &&
	    (!is_signed_merge(&is_proven, trial, change, component, error) ||
	     (!is_proven && !is_signed_work(&is_proven, trial, change, component, error))))
		return false;
	if (!came_with_proposal(&rode_along, trial, change, error))
		return false;
	if (!is_proven && is_by_signature(trial))
		*why = g_strdup_printf("it is not signed by %s", owner ? owner : "an owner");
	else if (!is_proven && !login)
		*why = g_strdup("the forge does not say who brought it");
	else if (!is_proven)
		*why = g_strdup_printf("%s brought it, and only %s may approve it", login,
				       owner ? owner : "an owner");
	else if (rode_along && path_is_protected(change->path))
		*why = g_strdup(
			"it came with an agent's proposal, which may not change a protected path");
	return true;
}

/* Old policies stay marked, since the alarm looks through history for its last good route. */
static bool forget_holds(Store *store, const char *key, const Entry *entry, GError **error)
{
	return store_run(
		store, error,
		"DELETE FROM holds WHERE path = ? AND (blob = ? OR path NOT GLOB 'policies/*')",
		TEXT(key), TEXT(HEX(&entry->id)));
}

/* A commit that was rebased was written without sight of what it now lies on. */
static bool was_rebased(const Trial *trial, const Change *change)
{
	for (guint i = 0; i < trial->commits->len; i++) {
		const git_commit *commit = trial->commits->pdata[i];
		Part part;

		if (git_commit_author(commit)->when.time != git_commit_time(commit) &&
		    (!find_part(&part, commit, change, NULL) || part.wrote))
			return true;
	}
	return false;
}

/* An edit keeps the rest of a file, so it would launder what is held there. Arming and flagging are
 * different: each is an approval of the whole. */
static bool inherits_doubt(const Trial *trial, const Change *change)
{
	if (!change->old.mode || !change->new.mode)
		return false;
	if (was_rebased(trial, change))
		return true;
	if (!is_item(change->path))
		return !g_str_has_prefix(change->path, "arm/");

	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
	g_autoptr(GBytes) bytes =
		entry_read(trial->office->repo, &change->old, change->path, MESSAGE_LIMIT, NULL);
	g_autoptr(Message) message = bytes ? message_parse(bytes, change->path, utc, NULL) : NULL;

	return !message || message->approved == FLAG_TRUE;
}

static bool judge_change(Trial *trial, const Change *change, GError **error)
{
	Store *store = trial->office->store;
	g_autofree char *key = hold_key(change->path);
	const json_t *earlier = json_object_get(trial->earlier, key);
	Change net = { .path = change->path,
		       .old = earlier ? hold_replaced(earlier) : change->old,
		       .new = change->new };
	g_autofree char *why = g_strdup(json_get_text(json_object_get(trial->slips, key), "why"));

	if (!forget_holds(store, key, &change->new, error))
		return false;
	if (!verdict_needs_proof(trial->office->repo, &net))
		return true;
	if (!why && !find_doubt(&why, trial, change, error))
		return false;
	if (!why && earlier && !entry_equal(&net.old, &net.new) && inherits_doubt(trial, change))
		why = g_strdup("it was edited from content that is held");
	if (!why)
		return true;
	json_array_append_new(trial->held, json_text(key));
	return holds_add(store, &net, why, error);
}

static bool is_policy(const char *path, bool is_folder, const void *unused G_GNUC_UNUSED)
{
	return is_folder ? g_str_equal(path, "policies") : g_str_has_prefix(path, "policies/");
}

/* Marks the policies that a push only passed through, for the same reason as in forget_holds. */
static bool mark_passing_policies(const Trial *trial, git_tree *new, GError **error)
{
	if (trial->commits->len < 2 || authority_allows(trial->authority, trial->person, NULL))
		return true;

	g_autoptr(json_t) holds = holds_load(trial->office->store, error);
	g_autoptr(json_t) held = holds_in(holds, new, error);
	g_autoptr(git_tree) in_force = held ? holds_undo(new, held, error) : NULL;

	for (guint i = 0; in_force && i < trial->commits->len; i++) {
		g_autoptr(git_tree) tree = tree_open(
			trial->office->repo, git_commit_id(trial->commits->pdata[i]), error);
		g_autoptr(GPtrArray) changes =
			tree ? tree_compare(in_force, tree, is_policy, NULL, error) : NULL;

		if (!changes)
			return false;
		for (guint j = 0; j < changes->len; j++) {
			const Change *change = changes->pdata[j];

			if (change->new.mode && !git_oid_equal(&change->old.id, &change->new.id) &&
			    !holds_add(trial->office->store, change, "no owner approved it", error))
				return false;
		}
	}
	return in_force != NULL;
}

/* The value of the commit's order, if the commit is that order and nothing else. Words in a longer
 * message could be anyone's: a squash quotes them, and a rebase signs them. */
static char *read_order(const Trial *trial, git_commit *commit, const char *trailer)
{
	bool is_accept = g_str_equal(trailer, TRAILER_ACCEPT);
	g_auto(GStrv) values = repo_trailers(commit, trailer);

	if (g_strv_length(values) != 1 || git_commit_parentcount(commit) != 1 ||
	    proof_is_from_agent(commit) || (is_accept && !strchr(values[0], ' ')))
		return NULL;
	/* The forge vouches for a whole update, and not for each commit in it. */
	if (!is_by_signature(trial) &&
	    (trial->commits->len > 1 || json_object_get(trial->update, "pull")))
		return NULL;

	g_autofree char *subject = is_accept ? g_strconcat("Accept", strchr(values[0], ' '), NULL)
					     : g_strconcat("Retire ", values[0], NULL);
	g_autoptr(GPtrArray) changes = tree_changes_of(commit, NULL, NULL, NULL);

	for (guint i = 0; changes && i < changes->len; i++) {
		const Change *change = changes->pdata[i];

		if (is_accept || change->new.mode || !g_str_has_prefix(change->path, "arm/"))
			return NULL;
	}
	return changes && g_str_equal(subject_of(commit), subject) ? g_strdup(values[0]) : NULL;
}

static bool obey_orders(const Trial *trial, git_commit *commit, GError **error)
{
	g_autofree char *pair = read_order(trial, commit, TRAILER_ACCEPT);
	g_autofree char *component = pair ? component_behind(trial, strchr(pair, ' ') + 1)
					  : read_order(trial, commit, TRAILER_RETIRE);
	const char *person;

	if (!pair && !component)
		return true;
	if (!find_maker(&person, trial, commit, error))
		return false;
	if (!authority_allows(trial->authority, person, component))
		return true;
	if (!pair)
		return proof_retire(trial->office->store, component, git_commit_id(commit), error);
	json_array_append_new(trial->accepted, json_text(pair));
	return holds_lift(trial->office->store, pair, error);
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

/* The table is only borrowed. A slip's idea of what it replaced comes from a commit in the middle
 * of the update, which nobody approved. A proposal's merge gets the stricter test in find_doubt. */
static bool find_slips(Trial *trial, const git_tree *new, GError **error)
{
	Store *store = trial->office->store;
	g_autoptr(json_t) candidates = NULL;

	if (!store_run(store, error, "SAVEPOINT slips") ||
	    !store_run(store, error, "DELETE FROM holds"))
		return false;
	for (guint i = 0; !merged_proposal(trial) && i < trial->commits->len; i++)
		if (!slip_judge(trial->office, git_commit_id(trial->commits->pdata[i]), &candidates,
				error))
			return false;

	g_autoptr(json_t) found = holds_load(store, error);

	trial->slips = holds_in(found, new, error);
	return trial->slips && store_run(store, error, "ROLLBACK TO slips") &&
	       store_run(store, error, "RELEASE slips");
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

	trial.earlier = holds_in(holds, old, error);
	if (!trial.earlier || (changes->len && !find_slips(&trial, new, error)))
		return false;
	for (guint i = 0; i < changes->len; i++)
		if (!judge_change(&trial, changes->pdata[i], error))
			return false;
	for (guint i = 0; i < trial.commits->len; i++)
		if (!obey_orders(&trial, trial.commits->pdata[i], error))
			return false;
	return mark_passing_policies(&trial, new, error) && keep_verdict(&trial, error);
}

bool verdict_accepts_all(bool *accepts, Office *office, const json_t *authority,
			 const json_t *update, GError **error)
{
	g_autofree char *wanted = g_strconcat(json_get_text(update, "before"), " " HELD_ALL, NULL);
	git_oid after = update_id(update, "after");
	g_autoptr(git_commit) commit = repo_commit(office->repo, &after, error);
	g_auto(Trial) trial = { 0 };

	*accepts = false;
	if (!commit || !strstr(git_commit_message(commit), wanted))
		return commit != NULL;
	if (!open_trial(&trial, office, authority, update, error))
		return false;

	g_autofree char *order = read_order(&trial, commit, TRAILER_ACCEPT);

	*accepts = g_strcmp0(order, wanted) == 0 && authority_allows(authority, trial.person, NULL);
	if (*accepts)
		json_array_append_new(trial.accepted, json_text(order));
	return !*accepts || keep_verdict(&trial, error);
}
