#include "cli/proposals.h"
#include "proposal/record.h"
#include "proposal/review.h"
#include "proposal/settle.h"
#include "repo/branch.h"

static void print_proposal(const Office *office, const json_t *shown)
{
	const char *id = json_get_text(shown, "id"), *grounds = json_get_text(shown, "grounds");

	print("%s: %s, from %s\n%s\n", id, json_get_text(shown, "state"),
	      json_get_text(shown, "agent"), json_get_text(shown, "title"));
	if (json_get_text(shown, "url"))
		print("%s\n", json_get_text(shown, "url"));
	if (json_get_text(shown, "reason"))
		print("Reason: %s\n", json_get_text(shown, "reason"));
	print("\n%s%s%s", grounds, *grounds ? "\n" : "", json_get_text(shown, "diff"));
	if (json_get_text(shown, "obstacle"))
		print("\nIt cannot be approved as it is: %s\n", json_get_text(shown, "obstacle"));
	else if (json_says(shown, "state", "open") && office->source)
		print("\nTo approve: reeve approve %s, or merge %s in %s\n", id,
		      json_get_text(shown, "branch"), office->source);
	else if (json_says(shown, "state", "open"))
		print("\nTo approve: reeve approve %s, or git merge %s%s\n", id,
		      office->link || g_str_equal(office->space, BRANCH_FETCHED) ? "origin/" : "",
		      json_get_text(shown, "branch"));
}

bool cmd_show(Call *call, GError **error)
{
	if (!proposals_locate(call, error))
		return false;

	git_repository *repo = call->office->repo;
	g_autoptr(json_t) proposal = settle_find(call->office, call->args[0], error);
	g_auto(Review) review = { 0 };

	if (!proposal || !review_make(&review, call->snapshot, proposal, error))
		return false;

	g_autoptr(json_t) shown = proposals_describe(call->office, proposal);
	g_autofree char *grounds = review_grounds(repo, proposal);
	g_autofree char *diff = review_diff(repo, review.changes, error);

	if (!diff || (json_says(proposal, "state", "open") &&
		      !review_note_shown(call->office, proposal, error)))
		return false;
	json_set_text(shown, "repo", call->office->source);
	json_set_text(shown, "grounds", grounds);
	json_set_text(shown, "diff", diff);
	json_set_text(shown, "obstacle", review.obstacle ? review.obstacle->message : NULL);
	if (call->options.json)
		print_json(shown);
	else
		print_proposal(call->office, shown);
	return true;
}
