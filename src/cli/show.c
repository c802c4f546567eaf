#include "cli/proposals.h"
#include "proposal/record.h"
#include "proposal/review.h"
#include "proposal/settle.h"
#include "repo/branch.h"
#include "repo/merge.h"
#include "trust/proof.h"

enum {
	CONTEXT_LINES = 3,
};

/* A person may have rebased it, or added commits of their own. */
static git_commit *find_agents_commit(git_repository *repo, const json_t *proposal)
{
	git_oid head = record_id(proposal, "head"), base = record_id(proposal, "base");
	g_autoptr(GArray) ids = repo_commits_since(repo, &head, &base, NULL);

	for (guint i = 0; ids && i < ids->len; i++) {
		g_autoptr(git_commit) commit =
			repo_commit(repo, &g_array_index(ids, git_oid, i), NULL);
		g_auto(GStrv) named = commit ? repo_trailers(commit, TRAILER_PROPOSAL) : NULL;

		if (named && g_strv_contains((const char **)named, json_get_text(proposal, "id")))
			return g_steal_pointer(&commit);
	}
	return NULL;
}

/* The commit quotes what the proposal answers, line by line. */
static char *read_grounds(git_repository *repo, const json_t *proposal)
{
	g_autoptr(git_commit) commit = find_agents_commit(repo, proposal);
	g_auto(GStrv) lines = g_strsplit(commit ? git_commit_message(commit) : "", "\n", -1);
	GString *grounds = g_string_new(NULL);

	for (char **line = lines; *line; line++)
		if (**line == '>')
			g_string_append_printf(grounds, "%s\n", *line);
	return g_string_free(grounds, false);
}

static char *read_diff(git_repository *repo, const GPtrArray *changes, GError **error)
{
	g_autoptr(GString) diff = g_string_new(NULL);

	for (guint i = 0; i < changes->len; i++) {
		g_autofree char *patch = merge_patch(repo, changes->pdata[i], CONTEXT_LINES, error);

		if (!patch)
			return NULL;
		g_string_append(diff, patch);
	}
	return g_string_free(g_steal_pointer(&diff), false);
}

static void print_proposal(const Office *office, const json_t *shown)
{
	const char *id = json_get_text(shown, "id"), *grounds = json_get_text(shown, "grounds");

	print("%s: %s, from %s\n%s\n", id, json_get_text(shown, "state"),
	      json_get_text(shown, "agent"), json_get_text(shown, "title"));
	if (json_get_text(shown, "reason"))
		print("Reason: %s\n", json_get_text(shown, "reason"));
	print("\n%s%s%s", grounds, *grounds ? "\n" : "", json_get_text(shown, "diff"));
	if (json_get_text(shown, "obstacle"))
		print("\nIt cannot be approved as it is: %s\n", json_get_text(shown, "obstacle"));
	else if (json_says(shown, "state", "open"))
		print("\nTo approve: reeve approve %s, or git merge %s%s\n", id,
		      g_str_equal(office->space, BRANCH_FETCHED) ? "origin/" : "",
		      json_get_text(shown, "branch"));
}

bool cmd_show(Call *call, GError **error)
{
	git_repository *repo = call->office->repo;
	g_autoptr(json_t) proposal = settle_find(call->office, call->args[0], error);
	g_auto(Review) review = { 0 };

	if (!proposal || !review_make(&review, call->snapshot, proposal, error))
		return false;

	g_autoptr(json_t) shown = proposals_describe(proposal);
	g_autofree char *grounds = read_grounds(repo, proposal);
	g_autofree char *diff = read_diff(repo, review.changes, error);

	if (!diff || (json_says(proposal, "state", "open") &&
		      !review_note_shown(call->office, proposal, error)))
		return false;
	json_set_text(shown, "grounds", grounds);
	json_set_text(shown, "diff", diff);
	json_set_text(shown, "obstacle", review.obstacle ? review.obstacle->message : NULL);
	if (call->options.json)
		print_json(shown);
	else
		print_proposal(call->office, shown);
	return true;
}
