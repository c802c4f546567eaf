#include "cli/commit.h"

#include "base/text.h"
#include "cli/remote.h"
#include "office/link.h"
#include "repo/person.h"
#include "trust/verdict.h"

enum {
	REASON_LIMIT = 2000,
};

bool commit_stage(GPtrArray *changes, const Call *call, const char *path, const char *text,
		  GError **error)
{
	g_autoptr(git_tree) tree = tree_open(call->office->repo, &call->snapshot->tip, error);
	Entry old, entry = { 0 };

	if (!tree || !tree_find(&old, tree, path, error) ||
	    (text && !entry_write(&entry, call->office->repo, text, strlen(text), error)))
		return false;
	if (old.mode || text)
		changes_add(changes, path, &old, &entry);
	return true;
}

static char *compose(const char *subject, const char *reason, const char *trailer)
{
	GString *message = g_string_new(subject);

	if (reason) {
		g_autofree char *line = text_line(reason, REASON_LIMIT);

		g_string_append_printf(message, "\n\nReason: %s", line);
	}
	if (trailer)
		g_string_append_printf(message, "\n\n%s", trailer);
	return g_string_free(g_string_append_c(message, '\n'), false);
}

/* The forge may know this person by another login, or their key may not be the one in the rules. */
static bool check_in_force(const Call *call, const GPtrArray *changes, GError **error)
{
	g_autoptr(Snapshot) now = snapshot_take(call->office, error);

	for (guint i = 0; now && i < changes->len; i++) {
		const char *path = ((Change *)changes->pdata[i])->path;
		const json_t *hold = json_object_get(now->held, path);

		if (hold && !json_object_get(hold, "pending"))
			return fail(error, ERROR_INVALID, "that is committed, but %s is held: %s",
				    path, json_get_text(hold, "why"));
	}
	return now != NULL;
}

/* Another repository on this machine may have the branch checked out, where no push could move it.
 */
static bool commit_in_guest(const Office *guest, PersonCommit *commit, GError **error)
{
	const char *address = json_get_text(guest->link, "git");
	g_autoptr(git_repository) local = *address == '/' ? repo_open(address, error) : NULL;
	git_oid made;

	commit->mirror = local ? guest->repo : NULL;
	commit->remote = local ? NULL : address;
	if ((*address == '/' && !local) ||
	    !person_commit(&made, local ? local : guest->repo, commit, error))
		return false;
	remote_catch_up(guest);
	return true;
}

bool commit_make(const Call *call, PersonCommit commit, const GPtrArray *changes, GError **error)
{
	Office *office = call->office;
	const Rules *rules = call->snapshot->rules;
	bool only_revokes = changes->len > 0;
	git_oid made;

	for (guint i = 0; i < changes->len; i++)
		only_revokes = only_revokes && verdict_only_revokes(changes->pdata[i]);
	commit.branch = office->branch;
	commit.tip = &call->snapshot->tip;
	if (office->source)
		return commit_in_guest(office, &commit, error);
	commit.must_sign = rules->approval == APPROVAL_SIGNATURE && !only_revokes;
	if (office->link)
		commit.remote = office->host ? link_person_remote(office->link) : "origin";
	if (office->repo != office->home)
		commit.mirror = office->repo;
	if (!person_commit(&made, office->home, &commit, error))
		return false;
	if (office->host)
		remote_catch_up(office);
	return rules->approval == APPROVAL_BRANCH || check_in_force(call, changes, error);
}

bool commit_changes(const Call *call, const GPtrArray *changes, const char *subject,
		    const char *trailer, GError **error)
{
	git_repository *repo = call->office->repo;
	g_autoptr(git_tree) base = tree_open(repo, &call->snapshot->tip, error);
	g_autofree char *message = compose(subject, call->options.message, trailer);
	git_oid tree;

	g_autoptr(GPtrArray) switches = g_ptr_array_new();

	/* Only a switch's file is taken over whatever the checkout holds. */
	for (guint i = 0; i < changes->len; i++)
		if (g_str_has_prefix(((Change *)changes->pdata[i])->path, "arm/"))
			g_ptr_array_add(switches, changes->pdata[i]);
	return base && tree_apply(&tree, repo, base, changes, error) &&
	       commit_make(call,
			   (PersonCommit){ .tree = &tree, .message = message, .forced = switches },
			   changes, error);
}

bool commit_file(const Call *call, const char *path, const char *text, const char *subject,
		 GError **error)
{
	g_autoptr(GPtrArray) changes = changes_new();

	return commit_stage(changes, call, path, text, error) &&
	       commit_changes(call, changes, subject, NULL, error);
}
