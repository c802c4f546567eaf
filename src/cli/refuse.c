#include "cli/command.h"
#include "cli/proposals.h"
#include "proposal/record.h"
#include "proposal/review.h"
#include "proposal/settle.h"
#include "repo/branch.h"
#include "repo/person.h"
#include "trust/sync.h"

static bool delete_branch(Office *office, const json_t *proposal, GError **error)
{
	g_autofree char *branch = record_branch(proposal);
	g_autofree char *checkout = branch_checkout(office->repo, branch);
	git_oid head = record_id(proposal, "head");

	if (checkout)
		return fail(error, ERROR_INVALID,
			    "%s is checked out in %s; first run: git switch %s", branch, checkout,
			    office->branch);
	return branch_move(office->repo, branch, &head, &(git_oid){ 0 }, error);
}

static bool refuse_from_clone(const Call *call, GError **error)
{
	g_autoptr(json_t) proposal = settle_find(call->office, call->args[0], error);
	g_autofree char *branch = proposal ? record_branch(proposal) : NULL;
	g_autofree char *deletion = g_strconcat(":" BRANCH_LOCAL, branch, NULL);

	if (!proposal)
		return false;
	if (!json_says(proposal, "state", "open"))
		return fail(error, ERROR_INVALID, "%s was %s, so there is nothing to refuse",
			    json_get_text(proposal, "id"), json_get_text(proposal, "state"));
	if (!person_push(call->office->home, "origin", deletion, error))
		return fail_prefix(error, "git could not delete %s on origin: ", branch);
	print("Refused %s.\n", json_get_text(proposal, "id"));
	if (call->options.message)
		print_error("a clone cannot pass the reason on; for the agent to hear it, run the "
			    "same command on the host");
	return true;
}

bool cmd_refuse(Call *call, GError **error)
{
	if (!proposals_locate(call, error))
		return false;

	Office *office = call->office;

	if (!office->host)
		return refuse_from_clone(call, error);

	g_auto(Fd) lock = office_require_host(office, error) ? record_lock(office, error) : -1;
	/* Settling first keeps any commit of a person's on the branch, for `reeve reopen`. */
	g_autoptr(json_t) proposal = lock >= 0 && settle_record(office, NULL, error)
					     ? settle_find(office, call->args[0], error)
					     : NULL;
	const char *id = json_get_text(proposal, "id");
	bool is_open = json_says(proposal, "state", "open");

	if (!proposal)
		return false;
	if (!is_open && !json_says(proposal, "state", "refused"))
		return fail(error, ERROR_INVALID, "%s was %s, so there is nothing to refuse", id,
			    json_get_text(proposal, "state"));
	if (call->options.message)
		json_set_text(proposal, "reason", call->options.message);
	if ((is_open && !delete_branch(office, proposal, error)) ||
	    !record_change(office, proposal, "refused", error))
		return false;
	review_forget_shown(office, proposal);
	file_close(&lock);
	if (!sync_step(office, SYNC_PUBLISH, error))
		return fail_prefix(error,
				   "%s is refused here, but the remote does not know yet: ", id);
	print("Refused %s. To undo that: reeve reopen %s\n", id, id);
	return true;
}
