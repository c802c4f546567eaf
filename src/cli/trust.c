#include "cli/trust.h"

#include "alarm/casebook.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/hooks.h"
#include "cli/remote.h"
#include "health/pulse.h"
#include "health/roster.h"
#include "office/link.h"
#include "office/problem.h"
#include "outbox/journal.h"
#include "repo/branch.h"
#include "trust/authority.h"
#include "trust/carry.h"
#include "trust/lease.h"
#include "trust/proof.h"
#include "trust/sync.h"

static bool differ(const json_t *a, const json_t *b)
{
	return a != b && !json_equal(a, b);
}

/* Trusting a new link would otherwise put in force the very change that the host is holding. */
static bool note_holds(Host *host, const char *folder, GError **error)
{
	g_autoptr(Office) office = office_open(folder, NULL);
	g_autoptr(Snapshot) snapshot = office && office->host ? snapshot_take(office, NULL) : NULL;

	if (!snapshot)
		return true;
	if (json_object_get(snapshot->held, RULES_PATH))
		return fail(error, ERROR_INVALID,
			    RULES_PATH
			    " is held; restore it, or first run: reeve accept " RULES_PATH);
	json_decref(host->holds);
	host->holds = holds_load(office->store, error);
	return host->holds != NULL;
}

/* Reads the last decisions on the old link. Only the seated primary has all of the ledger. */
static bool leave_link(const Host *host, const char *folder, const Rules *rules,
		       const Options *options, GError **error)
{
	if (!host->link)
		return true;
	if (host->name && !rules->link)
		return fail(error, ERROR_INVALID,
			    "the rules name no remote, so only the primary host goes on; stop "
			    "Reeve here");
	sync_step_in(folder, SYNC_ALL, NULL);
	return options->take_over || lease_check_seated(host, error);
}

/* The person vouches for the commit that they have, and proof begins there. */
static bool vouch(Host *host, const char *folder, const git_oid *tip, const Rules *rules,
		  GError **error)
{
	g_autofree char *problems = problems_format(rules->problems);

	if (rules->link && rules->problems->len)
		return fail(error, ERROR_INVALID, "%s", problems);
	if (!note_holds(host, folder, error))
		return false;
	json_decref(host->link);
	json_decref(host->authority);
	host->link = json_incref(rules->link);
	host->authority = authority_of(rules);
	host->since = *tip;
	return true;
}

static bool take_name(Host *host, const Options *options, bool is_new, GError **error)
{
	const char *name = g_strcmp0(options->name, HOST_PRIMARY) == 0 ? NULL : options->name;

	if ((name || options->take_over) && !host->link)
		return fail(error, ERROR_INVALID,
			    "hosts share a remote; first add forge: or remote: to " RULES_PATH);
	if (name && !text_is_name(name))
		return fail(error, ERROR_INVALID,
			    "--name takes lower-case letters, digits and hyphens");
	if (options->name && !is_new && g_strcmp0(name, host->name) != 0)
		return fail(error, ERROR_INVALID,
			    "this clone is the %s host; for another name, trust a new clone",
			    host_label(host));
	if (is_new)
		host->name = g_strdup(name);
	return true;
}

/* Sets *begins when proof begins anew: on a new host, or with another link. */
static bool record_host(bool *is_new, bool *begins, git_repository *repo, const char *folder,
			const Options *options, GError **error)
{
	g_autofree char *branch = office_named_branch(repo, error);
	git_oid tip;

	if (!branch || !branch_tip(&tip, repo, BRANCH_LOCAL, branch, error) ||
	    !office_check_rules(repo, branch, error))
		return false;

	g_autoptr(git_tree) tree = tree_open(repo, &tip, error);
	g_autoptr(Rules) rules = tree ? rules_load(&(Files){ .tree = tree }) : NULL;
	g_autoptr(Host) host = host_claim(repo, &tip);

	if (!rules)
		return false;
	*is_new = !host->authority;
	/* Broken rules may seem to have no link. */
	*begins = *is_new ||
		  (differ(host->link, rules->link) && (rules->link || !rules->problems->len));
	if ((*begins && (!leave_link(host, folder, rules, options, error) ||
			 !vouch(host, folder, &tip, rules, error))) ||
	    !take_name(host, options, *is_new, error))
		return false;
	g_free(host->branch);
	host->branch = g_steal_pointer(&branch);
	return host_save(host, repo, error);
}

/* Without the ledger nothing says that the waiting items are unsent, so they are held. */
static bool doubt_the_outbox(Office *office, GError **error)
{
	office->host->trusted_at = clock_now();
	return branch_tip(&office->host->outbox_since, office->repo, BRANCH_LOCAL, office->branch,
			  error) &&
	       host_save(office->host, office->home, error);
}

static bool begin_ledger(Office *office, bool afresh, GError **error)
{
	g_autofree char *path = journal_lock_path(office->host);
	g_auto(Fd) lock = file_lock(path, true, error);

	return lock >= 0 && (!afresh || doubt_the_outbox(office, error)) &&
	       ledger_begin(office, afresh, error);
}

static bool check_token(const Office *office, GError **error)
{
	const json_t *authority = office->host->authority;
	g_autoptr(json_t) findings =
		remote_inspect(office->link, json_object_get(authority, "people"),
			       json_get_text(authority, "approval"), office->branch, false, error);
	const json_t *token = json_array_get(findings, 0);

	return findings && (json_says(token, "result", "ok") ||
			    fail(error, ERROR_INVALID, "%s", json_get_text(token, "detail")));
}

static bool join_remote(Office *office, const Options *options, bool begins, GError **error)
{
	if (begins && link_has_forge(office->link) && !check_token(office, error))
		return false;
	if (options->new_ledger &&
	    (!sync_step(office, SYNC_FETCH, error) || !begin_ledger(office, true, error)))
		return false;
	/* This fails on a machine that has no seat, but only after it has read the remote. */
	if (begins || options->take_over)
		sync_step(office, SYNC_FETCH, NULL);
	if (begins && !carry_holds(office, error))
		return false;
	if (!options->take_over)
		return sync_step(office, SYNC_SIT, error);

	bool replaces = begins || !lease_check_seated(office->host, NULL);

	return sync_step(office, SYNC_TAKE_OVER, error) &&
	       (!replaces ||
		(pulse_forget_all(office->store, error) && doubt_the_outbox(office, error)));
}

static bool settle_in(const char *folder, const Host *former, const Options *options, bool begins,
		      GError **error)
{
	g_autoptr(Office) office = office_open(folder, error);

	if (!office || !office_require_host(office, error) || !casebook_reserve(office, error) ||
	    (begins && (!proof_restart(office, error) || !carry_branches(office, former, error))))
		return false;
	return office->link ? join_remote(office, options, begins, error)
			    : begin_ledger(office, options->new_ledger, error);
}

static bool start_expecting(const char *folder, GError **error)
{
	g_autoptr(Office) office =
		sync_step_in(folder, SYNC_ALL, error) ? office_open(folder, error) : NULL;
	g_autoptr(Snapshot) snapshot = office ? snapshot_take(office, error) : NULL;
	/* From now on, a first run that never comes is noticed. */
	g_autoptr(GPtrArray) roster = snapshot ? roster_take(snapshot, true, error) : NULL;

	return roster && hooks_install(snapshot, error);
}

bool trust_office(const char *folder, const Options *options, GError **error)
{
	g_autoptr(git_repository) repo = repo_open(folder, error);
	g_autoptr(Host) former = NULL;
	bool is_new, begins;

	if (!repo || !host_find(&former, repo, error) ||
	    !record_host(&is_new, &begins, repo, folder, options, error))
		return false;
	if (settle_in(folder, former, options, begins, error))
		return start_expecting(folder, error);
	/* A machine that was turned away is left as it was. */
	if (former)
		host_save(former, repo, NULL);
	else if (is_new)
		host_disown(repo);
	return false;
}

static bool install_hooks_alone(Call *call, GError **error)
{
	call->office = office_open(call->folder, error);
	call->snapshot = call->office ? snapshot_take(call->office, error) : NULL;
	return call->snapshot && hooks_install(call->snapshot, error);
}

bool cmd_trust(Call *call, GError **error)
{
	if (call->options.hooks)
		return install_hooks_alone(call, error);
	if (!trust_office(call->folder, &call->options, error))
		return false;
	print("This machine hosts the office. To check it, run: reeve doctor\n");
	return true;
}
