#include "cli/commit.h"
#include "cli/proposals.h"
#include "cli/switches.h"
#include "proposal/record.h"
#include "proposal/review.h"
#include "proposal/settle.h"
#include "trust/arming.h"

static bool merge(const Call *call, const json_t *proposal, const Review *review, GError **error)
{
	g_autofree char *branch = record_branch(proposal);
	g_autofree char *message = g_strdup_printf("Merge branch '%s'\n", branch);
	git_oid head = record_id(proposal, "head");

	return commit_make(
		call, (PersonCommit){ .tree = &review->tree, .merged = &head, .message = message },
		review->changes, error);
}

static void say_what_follows(const Call *call, const Review *review)
{
	g_autoptr(GError) why = NULL;

	for (guint i = 0; i < review->changes->len; i++)
		if (g_str_has_prefix(((Change *)review->changes->pdata[i])->path, "outbox/") &&
		    arming_check(call->snapshot, SWITCH_SENDER, true, &why) != STOP_NONE) {
			print("It cannot be sent yet: %s\n", why->message);
			break;
		}
	switches_remind_clone(call);
}

bool cmd_approve(Call *call, GError **error)
{
	if (!proposals_locate(call, error))
		return false;

	Office *office = call->office;
	g_autoptr(json_t) proposal = settle_find(office, call->args[0], error);
	const char *id = json_get_text(proposal, "id");
	g_auto(Review) review = { 0 };

	if (!proposal)
		return false;
	if (json_says(proposal, "state", "approved")) {
		print("%s is approved already.\n", id);
		return true;
	}
	if (!json_says(proposal, "state", "open"))
		return fail(error, ERROR_INVALID, "%s was %s; first run: reeve reopen %s", id,
			    json_get_text(proposal, "state"), id);
	if (!review_check_shown(office, proposal, error) ||
	    !review_make(&review, call->snapshot, proposal, error))
		return false;
	if (review.obstacle)
		return fail(error, ERROR_INVALID,
			    "%s cannot be approved: %s; refuse it, or merge it "
			    "yourself with git",
			    id, review.obstacle->message);
	if (!merge(call, proposal, &review, error))
		return false;
	review_forget_shown(office, proposal);
	print("Approved %s: %s\n", id, json_get_text(proposal, "title"));
	say_what_follows(call, &review);

	/* The merge is the approval. If it cannot be recorded now, the next tick records it. */
	g_auto(Fd) lock = office->host && !office->store_error ? record_lock(office, NULL) : -1;

	if (lock >= 0)
		settle_record(office, NULL, NULL);
	return true;
}
