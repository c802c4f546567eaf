#include "trust/approvals.h"

#include "repo/branch.h"
#include "repo/logbook.h"
#include "trust/holds.h"

bool approvals_publish(const Snapshot *snapshot, GError **error)
{
	Office *office = snapshot->office;
	g_autoptr(json_t) any = store_rows(office->store, error, "SELECT 1 FROM verdicts LIMIT 1");
	git_oid tip;

	if (!json_array_size(any))
		return any != NULL;

	g_auto(Transaction) transaction = store_begin(office->store, error);
	g_autoptr(json_t) rows =
		transaction ? store_rows(office->store, error,
					 "SELECT verdict FROM verdicts ORDER BY number")
			    : NULL;
	g_autoptr(json_t) holds = rows ? holds_load(office->store, error) : NULL;
	g_autoptr(json_t) entries = json_array();

	json_each (row, rows) {
		const char *text = json_get_text(row, "verdict");

		json_array_append_new(entries, json_parse(text, strlen(text), "a verdict", NULL));
	}
	if (!holds)
		return false;
	json_array_append_new(entries, json_pack("{s:O}", "holds", holds));
	return (!office_is_primary(office) ||
		(branch_tip(&tip, office->repo, BRANCH_LOCAL, APPROVALS_BRANCH, error) &&
		 logbook_append(&tip, office->repo, APPROVALS_BRANCH, "Verdicts", entries, NULL,
				error))) &&
	       store_run(office->store, error, "DELETE FROM verdicts") &&
	       store_commit(&transaction, error);
}

json_t *approvals_read(git_repository *repo, const char *space, GError **error)
{
	bool from_start;
	git_oid tip;

	return branch_tip(&tip, repo, space, APPROVALS_BRANCH, error)
		       ? logbook_read(&from_start, repo, APPROVALS_BRANCH, &tip, &(git_oid){ 0 },
				      error)
		       : NULL;
}
