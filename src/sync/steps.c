#include "sync/steps.h"

#include "base/print.h"
#include "office/component.h"
#include "office/link.h"
#include "outbox/journal.h"
#include "proposal/record.h"
#include "proposal/settle.h"
#include "repo/branch.h"
#include "sync/mirror.h"
#include "sync/pulls.h"
#include "sync/seats.h"
#include "sync/upkeep.h"
#include "sync/witness.h"
#include "trust/approvals.h"
#include "trust/lease.h"
#include "trust/proof.h"
#include "trust/squash.h"
#include "trust/sync.h"

enum {
	RACES = 8,
};

/* Later parts are tried after one has failed: a forge that is down must not keep the ledger back.
 */
#define UNLESS_SET(error) (*(error) ? NULL : (error))

/* Behind a fetch that failed, the rest fail with it. Or they would pile up before a remote that
 * hangs, each waiting its turn, and hold the alarms back. */
static Fd lock_to_fetch(Office *office, GError **error)
{
	g_autoptr(json_t) before = lease_read(office->host);
	Fd lock = mirror_lock(office, error);
	g_autoptr(json_t) after = lease_read(office->host);

	if (lock >= 0 && json_get_int(after, "misses") != json_get_int(before, "misses") &&
	    json_get_text(after, "trouble")) {
		error_set(error, ERROR_FAILED, "%s", json_get_text(after, "trouble"));
		file_close(&lock);
	}
	return lock;
}

static bool fetch_and_confirm(Office *office, GError **error)
{
	gint64 began = clock_now();

	if (!mirror_fetch(office, error)) {
		lease_note_miss(office->host, (*error)->message, NULL);
		return false;
	}
	/* It may be another office's remote. If it is not, its switches still count. */
	if (!seats_confirm(office, error)) {
		mirror_follow_trusted(office, true, NULL);
		return false;
	}
	return mirror_mind_gaps(office, false, error) && mirror_restore(office, error) &&
	       mirror_follow_trusted(office, false, error) &&
	       lease_renew(office->host, began, error);
}

static bool fetch(Office *office, GError **error)
{
	g_auto(Fd) lock = lock_to_fetch(office, error);

	return lock >= 0 && fetch_and_confirm(office, error);
}

/* The lease may be from before a fetch that found another remote, or another host in our seat. */
static bool is_in_office(Office *office, GError **error)
{
	return lease_check(office, error) && seats_confirm(office, error);
}

static bool ask_witness(Office *office, GError **error)
{
	if (!link_has_forge(office->host->link))
		return true;

	g_autoptr(Forge) forge = forge_open(office->host->link, office->store, error);

	return forge && witness(office, forge, error);
}

static bool is_named_host_record(const Snapshot *snapshot, const char *branch)
{
	g_autoptr(GPtrArray) components = component_load_all(snapshot->rules);

	for (guint i = 0; i < components->len; i++) {
		g_autofree char *record = office_branch_of_host(
			((Component *)components->pdata[i])->host, "proposals");

		if (g_str_equal(record, branch))
			return true;
	}
	return false;
}

/* Anyone who can push could make a record, so only those of hosts that the rules name are read. */
static bool adopt_other_records(const Snapshot *snapshot, GError **error)
{
	Office *office = snapshot->office;
	g_autoptr(GHashTable) records =
		branch_list(office->repo, BRANCH_FETCHED, PROPOSALS_BRANCH "-", error);
	g_autofree char *own = office_own_branch(office, "proposals");
	GHashTableIter each;
	void *branch;

	if (!records)
		return false;
	g_hash_table_iter_init(&each, records);
	while (g_hash_table_iter_next(&each, &branch, NULL))
		if (!g_str_equal(branch, own) && is_named_host_record(snapshot, branch) &&
		    !mirror_adopt(office, branch, error))
			return false;
	return office_is_primary(office) || (mirror_adopt(office, PROPOSALS_BRANCH, error) &&
					     mirror_adopt(office, LEDGER_BRANCH, error));
}

static bool follow_others(const Snapshot *snapshot, GError **error)
{
	g_auto(Fd) lock = mirror_lock(snapshot->office, error);

	return lock >= 0 && seats_confirm(snapshot->office, error) &&
	       mirror_follow_proposals(snapshot->office, error) &&
	       adopt_other_records(snapshot, error);
}

static bool settle(Office *office, GError **error)
{
	g_auto(Fd) lock = record_lock(office, error);

	return lock >= 0 && settle_record(office, NULL, error);
}

static bool push_proposals(Office *office, GError **error)
{
	g_auto(Fd) lock = mirror_lock(office, error);

	return lock >= 0 && is_in_office(office, error) && mirror_push_proposals(office, error);
}

static bool push_ledger(Office *office, GError **error)
{
	g_auto(Fd) lock = mirror_lock(office, error);

	return lock >= 0 && is_in_office(office, error) && mirror_check_ledger(office, error) &&
	       mirror_push(office, WORDS(LEDGER_BRANCH), error);
}

static bool push_records(Office *office, GError **error)
{
	g_autofree char *beats = office_own_branch(office, "beats"),
			*reports = office_own_branch(office, "reports");
	g_auto(Fd) lock = mirror_lock(office, error);

	return lock >= 0 && is_in_office(office, error) &&
	       mirror_push(office,
			   WORDS(beats, reports, office->host->name ? NULL : APPROVALS_BRANCH),
			   error);
}

static bool publish(const Snapshot *snapshot, bool always_read, GError **error)
{
	Office *office = snapshot->office;
	bool has_pulls = office_is_primary(office) && link_has_forge(office->host->link),
	     is_behind = false;
	g_autofree char *path = host_path(office->host, "locks", ".pulls");
	g_auto(Fd) lock = has_pulls ? file_lock(path, true, error) : -1;
	g_autoptr(Forge) forge =
		lock >= 0 ? forge_open(office->host->link, office->store, error) : NULL;
	bool is_read = settle(office, UNLESS_SET(error)) && forge &&
		       pulls_are_behind(&is_behind, office, UNLESS_SET(error)) &&
		       (always_read || is_behind) && pulls_read(snapshot, forge, UNLESS_SET(error));

	push_proposals(office, UNLESS_SET(error));
	if (office_is_primary(office))
		push_ledger(office, UNLESS_SET(error));
	approvals_publish(snapshot, UNLESS_SET(error));
	push_records(office, UNLESS_SET(error));
	if (is_read)
		pulls_write(snapshot, forge, UNLESS_SET(error));
	return !*error;
}

static bool step_publish(Office *office, char **args G_GNUC_UNUSED, GError **error)
{
	g_autoptr(Snapshot) snapshot =
		lease_check(office, error) ? snapshot_take(office, error) : NULL;

	return snapshot && publish(snapshot, false, error);
}

static bool sync_all(Office *office, GError **error)
{
	if (!fetch(office, error))
		return false;
	ask_witness(office, error);

	g_autoptr(Snapshot) snapshot = snapshot_take(office, UNLESS_SET(error));
	g_autoptr(GError) later = NULL;

	if (snapshot && follow_others(snapshot, &later))
		publish(snapshot, true, &later);
	return !*error && (!later || fail_with(error, &later));
}

static bool step_all(Office *office, char **args G_GNUC_UNUSED, GError **error)
{
	bool went_well = sync_all(office, error) && upkeep_pack(office, error);

	return lease_note_trouble(office->host, went_well ? NULL : (*error)->message,
				  UNLESS_SET(error)) &&
	       went_well;
}

/* Without the forge's word a change stays pending, which is safe, so only the fetch can fail. */
static bool step_fetch(Office *office, char **args G_GNUC_UNUSED, GError **error)
{
	bool is_fetched = fetch(office, error);

	if (is_fetched)
		ask_witness(office, NULL);
	else
		lease_note_trouble(office->host, (*error)->message, NULL);
	return is_fetched;
}

static bool step_push_proposals(Office *office, char **args G_GNUC_UNUSED, GError **error)
{
	return push_proposals(office, error);
}

static bool step_push_ledger(Office *office, char **args G_GNUC_UNUSED, GError **error)
{
	return push_ledger(office, error);
}

static bool step_claim(Office *office, char **args, GError **error)
{
	g_auto(Fd) lock = lock_to_fetch(office, error);
	bool taken;

	for (int tries = 1; lock >= 0 && fetch_and_confirm(office, error); tries++) {
		if (seats_claim_slot(&taken, office, args[0], g_ascii_strtoll(args[1], NULL, 10),
				     tries == RACES ? error : NULL)) {
			print("%s", taken ? "taken" : "");
			return true;
		}
		if (tries == RACES)
			break;
	}
	return false;
}

static bool check_vouched(Office *office, GError **error)
{
	git_oid tip, judged;

	if (!branch_tip(&tip, office->repo, BRANCH_FETCHED, office->branch, error) ||
	    !proof_judged(&judged, office, error))
		return false;
	/* A remote that has no host yet must have all that was judged here. */
	return (!git_oid_equal(&judged, &office->host->since) && seats_has_holder(office)) ||
	       repo_contains(office->repo, &tip, &judged) ||
	       fail(error, ERROR_INVALID,
		    "the remote's %s lacks commits of yours; first run: git push %s %s",
		    office->branch, link_person_remote(office->host->link), office->branch);
}

static bool sit(Office *office, bool take_over, GError **error)
{
	g_autofree char *path = journal_lock_path(office->host);
	g_auto(Fd) sender = file_lock(path, true, error);
	g_auto(Fd) lock = sender < 0 ? -1 : mirror_lock(office, error);

	/* The host that is being replaced may push in between. */
	for (int tries = 1;
	     lock >= 0 && mirror_fetch(office, error) && check_vouched(office, error); tries++) {
		g_autoptr(GError) local = NULL;

		if (seats_sit(office, take_over, &local))
			return mirror_follow_trusted(office, false, error);
		if (tries == RACES || error_is(local, ERROR_INVALID))
			return fail_with(error, &local);
	}
	return false;
}

static bool step_sit(Office *office, char **args G_GNUC_UNUSED, GError **error)
{
	return sit(office, false, error);
}

static bool step_take_over(Office *office, char **args G_GNUC_UNUSED, GError **error)
{
	return sit(office, true, error);
}

static const struct {
	const char *name;
	guint args;
	bool (*take)(Office *office, char **args, GError **error);
} steps[] = {
	{ SYNC_ALL, 0, step_all },
	{ SYNC_FETCH, 0, step_fetch },
	{ SYNC_PUBLISH, 0, step_publish },
	{ SYNC_PUSH_PROPOSALS, 0, step_push_proposals },
	{ SYNC_PUSH_LEDGER, 0, step_push_ledger },
	{ SYNC_CLAIM, 2, step_claim },
	{ SYNC_SIT, 0, step_sit },
	{ SYNC_TAKE_OVER, 0, step_take_over },
};

bool steps_take(Office *office, char **words, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
		if (g_str_equal(words[0], steps[i].name) &&
		    g_strv_length(words + 1) == steps[i].args)
			return steps[i].take(office, words + 1, error);
	return fail(error, ERROR_USAGE, "unknown step \"%s\"", words[0]);
}
