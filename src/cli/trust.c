#include "cli/trust.h"

#include "alarm/casebook.h"
#include "base/clock.h"
#include "health/roster.h"
#include "outbox/journal.h"
#include "repo/branch.h"

static bool record_host(const char *folder, GError **error)
{
	g_autoptr(git_repository) repo = repo_open(folder, error);
	g_autofree char *branch = repo ? office_named_branch(repo, error) : NULL;
	git_oid tip;

	if (!branch || !branch_tip(&tip, repo, BRANCH_LOCAL, branch, error) ||
	    !office_check_rules(repo, branch, error))
		return false;

	g_autoptr(Host) host = host_claim(repo, &tip);

	g_free(host->branch);
	host->branch = g_steal_pointer(&branch);
	return host_save(host, repo, error);
}

/* A clone has the earlier host's records and open proposals only as fetched branches. */
static bool adopt_fetched(git_repository *repo, const char *prefix, GError **error)
{
	g_autoptr(GHashTable) fetched = branch_list(repo, BRANCH_FETCHED, prefix, error);
	GHashTableIter branches;
	void *name, *head;
	git_oid tip;

	if (!fetched)
		return false;
	g_hash_table_iter_init(&branches, fetched);
	while (g_hash_table_iter_next(&branches, &name, &head))
		if (!branch_tip(&tip, repo, BRANCH_LOCAL, name, error) ||
		    (git_oid_is_zero(&tip) && !branch_move(repo, name, &tip, head, error)))
			return false;
	return true;
}

static bool begin_records(Office *office, bool new_ledger, GError **error)
{
	g_autofree char *path = journal_lock_path(office->host);
	g_autofree char *mark = host_path(office->host, "ledger", NULL);
	g_auto(Fd) lock = file_lock(path, true, error);

	return lock >= 0 &&
	       (g_file_test(mark, G_FILE_TEST_EXISTS) ||
		(adopt_fetched(office->repo, "proposal/", error) &&
		 adopt_fetched(office->repo, "reeve/", error))) &&
	       ledger_begin(office, new_ledger, error) && casebook_reserve(office, error);
}

bool trust_office(const char *folder, bool new_ledger, GError **error)
{
	g_autoptr(Office) office = record_host(folder, error) ? office_open(folder, error) : NULL;

	if (!office || !office_require_host(office, error))
		return false;
	/* Without the ledger nothing says that the waiting items are unsent, so they are held. */
	if (new_ledger) {
		office->host->trusted_at = clock_now();
		if (!branch_tip(&office->host->since, office->repo, BRANCH_LOCAL, office->branch,
				error) ||
		    !host_save(office->host, office->repo, error))
			return false;
	}

	g_autoptr(Snapshot) snapshot =
		begin_records(office, new_ledger, error) ? snapshot_take(office, error) : NULL;
	/* From now on, a first run that never comes is noticed. */
	g_autoptr(GPtrArray) roster = snapshot ? roster_take(snapshot, true, error) : NULL;

	return roster != NULL;
}

bool cmd_trust(Call *call, GError **error)
{
	if (!trust_office(call->folder, call->options.new_ledger, error))
		return false;
	print("This machine hosts the office. To check it, run: reeve doctor\n");
	return true;
}
