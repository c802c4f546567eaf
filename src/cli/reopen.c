#include "cli/command.h"
#include "cli/proposals.h"
#include "proposal/record.h"
#include "proposal/settle.h"
#include "repo/branch.h"
#include "trust/sync.h"

bool cmd_reopen(Call *call, GError **error)
{
	if (!proposals_locate(call, error))
		return false;

	Office *office = call->office;
	g_auto(Fd) lock = record_lock(office, error);
	g_autoptr(json_t) proposal = lock >= 0 && settle_record(office, NULL, error)
					     ? settle_find(office, call->args[0], error)
					     : NULL;

	if (!proposal)
		return false;
	if (json_says(proposal, "state", "approved"))
		return fail(error, ERROR_INVALID,
			    "%s was approved; to undo that, revert its commit",
			    json_get_text(proposal, "id"));

	g_autofree char *branch = record_branch(proposal);
	git_oid head = record_id(proposal, "head"), tip;

	json_object_del(proposal, "reason");
	if (!branch_tip(&tip, office->repo, BRANCH_LOCAL, branch, error) ||
	    (git_oid_is_zero(&tip) && !branch_move(office->repo, branch, &tip, &head, error)) ||
	    !record_change(office, proposal, "open", error))
		return false;
	file_close(&lock);
	if (!sync_step(office, SYNC_PUBLISH, error))
		return fail_prefix(error, "it is open here, but the remote does not know yet: ");
	print("%s is open, as %s.\n", json_get_text(proposal, "id"), branch);
	return true;
}
