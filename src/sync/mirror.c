#include "sync/mirror.h"

#include "office/field.h"
#include "outbox/ledger.h"
#include "proposal/record.h"
#include "repo/branch.h"
#include "repo/logbook.h"
#include "sync/git.h"
#include "sync/listing.h"
#include "sync/upkeep.h"
#include "trust/approvals.h"
#include "trust/lease.h"
#include "trust/squash.h"

typedef struct {
	git_oid local, remote, agreed;
} Sides;

Fd mirror_lock(const Office *office, GError **error)
{
	g_autofree char *path = host_path(office->host, "locks", ".remote");
	Fd lock = file_lock(path, true, error);

	if (lock >= 0)
		upkeep_clear_locks(office);
	return lock;
}

static bool read_sides(Sides *sides, const Office *office, const char *name, GError **error)
{
	return branch_tip(&sides->local, office->repo, BRANCH_LOCAL, name, error) &&
	       branch_tip(&sides->remote, office->repo, BRANCH_FETCHED, name, error) &&
	       branch_tip(&sides->agreed, office->repo, BRANCH_AGREED, name, error);
}

static void add_refspec(GStrvBuilder *arguments, const char *ref)
{
	const char *star = g_str_has_suffix(ref, "/") ? "*" : "";
	bool is_branch = g_str_has_prefix(ref, BRANCH_LOCAL);
	g_autofree char *refspec =
		g_strconcat("+", ref, star, ":", is_branch ? BRANCH_FETCHED : "",
			    ref + (is_branch ? strlen(BRANCH_LOCAL) : 0), star, NULL);

	g_strv_builder_add(arguments, refspec);
}

bool mirror_fetch(Office *office, GError **error)
{
	/* Naming the trusted branch makes an empty remote an error, not a mass deletion. */
	g_autofree char *trusted = g_strconcat(BRANCH_LOCAL, office->branch, NULL);
	/* Agents are shown every branch of another repository, and its releases. */
	const char *const *wanted =
		office->source ? WORDS(trusted, BRANCH_LOCAL, LISTING_TAGS)
			       : WORDS(trusted, BRANCH_LOCAL "proposal/", BRANCH_LOCAL "reeve/");
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	if (git_is_up_to_date(office, wanted))
		return true;
	g_strv_builder_add_many(builder, "fetch", "-q", "--prune", "--no-tags",
				"--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no",
				"origin", NULL);
	for (; *wanted; wanted++)
		add_refspec(builder, *wanted);

	g_auto(GStrv) arguments = g_strv_builder_end(builder);

	return git_reach_remote(office, (const char **)arguments, error);
}

bool mirror_follow_trusted(Office *office, bool only_forward, GError **error)
{
	g_autofree char *ref = g_strconcat(BRANCH_LOCAL, office->branch, NULL);
	g_autoptr(json_t) lease = lease_read(office->host);
	Sides sides;

	if (!read_sides(&sides, office, office->branch, error))
		return false;

	bool is_forward = repo_contains(office->repo, &sides.remote, &sides.local);

	if (git_oid_equal(&sides.local, &sides.remote) || (only_forward && !is_forward))
		return true;
	/* Holds and latches may name commits of a history that was rewritten. */
	if (!is_forward && !git_oid_is_zero(&sides.local) &&
	    !branch_set_in_mirror(office->repo, "refs/kept/", HEX(&sides.local), &sides.local,
				  error))
		return false;
	if (!branch_set_in_mirror(office->repo, BRANCH_LOCAL, office->branch, &sides.remote, error))
		return false;
	/* The reflog dates approvals. After a long gap it would make old ones look fresh. */
	return clock_now() - json_get_int(lease, "read") < DAY ||
	       git_reflog_delete(office->repo, ref) == 0 ||
	       repo_fail(error, "clear the mirror's reflog");
}

static GStrv list_proposal_branches(const Office *office, GError **error)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (const char *const *space = WORDS(BRANCH_LOCAL, BRANCH_FETCHED, BRANCH_AGREED); *space;
	     space++) {
		g_autoptr(GHashTable) tips = branch_list(office->repo, *space, "proposal/", error);
		GHashTableIter each;
		void *name;

		if (!tips)
			return NULL;
		g_hash_table_iter_init(&each, tips);
		while (g_hash_table_iter_next(&each, &name, NULL))
			g_hash_table_add(names, g_strdup(name));
	}

	GStrv list = (GStrv)g_hash_table_get_keys_as_array(names, NULL);

	g_hash_table_steal_all(names);
	return list;
}

static bool follow(Office *office, const char *name, const Sides *sides, GError **error)
{
	return (git_oid_equal(&sides->local, &sides->remote) ||
		branch_move(office->repo, name, &sides->local, &sides->remote, error)) &&
	       (git_oid_equal(&sides->agreed, &sides->remote) ||
		branch_set_in_mirror(office->repo, BRANCH_AGREED, name, &sides->remote, error));
}

bool mirror_follow_proposals(Office *office, GError **error)
{
	g_auto(Fd) lock = record_lock(office, error);
	g_auto(GStrv) names = lock < 0 ? NULL : list_proposal_branches(office, error);

	for (char **name = names; name && *name; name++) {
		Sides sides;

		if (!read_sides(&sides, office, *name, error) ||
		    (!git_oid_equal(&sides.remote, &sides.agreed) &&
		     !follow(office, *name, &sides, error)))
			return false;
	}
	return names != NULL;
}

static bool mind_gap(Office *office, const char *name, GError **error)
{
	g_autoptr(json_t) known = NULL;
	Sides sides;

	if (!read_sides(&sides, office, name, error) ||
	    !record_get(&known, office, strrchr(name, '/') + 1, error))
		return false;

	bool has_ended =
		git_oid_is_zero(&sides.local) && known && !json_says(known, "state", "open");
	bool is_behind = git_oid_is_zero(&sides.remote) || has_ended ||
			 repo_contains(office->repo, &sides.local, &sides.remote);

	/* Agreeing with the remote makes the difference ours, to be pushed. */
	return !is_behind ||
	       branch_set_in_mirror(office->repo, BRANCH_AGREED, name, &sides.remote, error);
}

bool mirror_mind_gaps(Office *office, bool is_new, GError **error)
{
	g_autofree char *own = office_own_branch(office, "proposals");
	Sides record;

	if (!read_sides(&record, office, own, error))
		return false;
	if (!is_new && (git_oid_is_zero(&record.agreed) ||
			repo_contains(office->repo, &record.remote, &record.agreed)))
		return true;

	g_auto(GStrv) names = list_proposal_branches(office, error);

	for (char **name = names; name && *name; name++)
		if (!mind_gap(office, *name, error))
			return false;
	return names != NULL;
}

GStrv mirror_own_branches(const Office *office)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();

	for (const char *const *kind = WORDS("proposals", "beats", "reports"); *kind; kind++) {
		g_autofree char *name = office_own_branch(office, *kind);

		g_strv_builder_add(names, name);
	}
	if (office_is_primary(office))
		g_strv_builder_add_many(names, APPROVALS_BRANCH, LEDGER_BRANCH, NULL);
	return g_strv_builder_end(names);
}

bool mirror_adopt(Office *office, const char *name, GError **error)
{
	Sides sides;

	return read_sides(&sides, office, name, error) &&
	       (git_oid_is_zero(&sides.remote) || follow(office, name, &sides, error));
}

bool mirror_restore(Office *office, GError **error)
{
	g_auto(GStrv) names = mirror_own_branches(office);
	git_oid trusted;

	/* Or the record's open proposals would have no branch, and look refused. */
	if (!branch_tip(&trusted, office->repo, BRANCH_LOCAL, office->branch, error) ||
	    (git_oid_is_zero(&trusted) && !mirror_follow_proposals(office, error)))
		return false;
	for (char **name = names; *name; name++) {
		Sides sides;

		if (!read_sides(&sides, office, *name, error) ||
		    (git_oid_is_zero(&sides.local) && !follow(office, *name, &sides, error)))
			return false;
	}
	return true;
}

bool mirror_follow_record(Office *guest, GError **error)
{
	g_auto(Fd) lock = record_lock(guest, error);
	g_autofree char *own = office_own_branch(guest, "proposals");
	Sides record;

	if (lock < 0 || !read_sides(&record, guest, own, error))
		return false;
	/* One that is missing or rewound is put back by the next push. */
	if (git_oid_is_zero(&record.remote) ||
	    repo_contains(guest->repo, &record.local, &record.remote))
		return true;
	if (repo_contains(guest->repo, &record.remote, &record.local))
		return follow(guest, own, &record, error);
	return fail(error, ERROR_INVALID,
		    "someone else wrote %s in the source %s; let one office "
		    "propose there, then delete that branch there to have this office's put back",
		    own, guest->source);
}

bool mirror_check_ledger(Office *office, GError **error)
{
	Sides ledger;

	if (!read_sides(&ledger, office, LEDGER_BRANCH, error) ||
	    (!git_oid_equal(&ledger.local, &ledger.remote) &&
	     !logbook_check_not_newer(office->repo, LEDGER_BRANCH, &ledger.remote, error)))
		return false;
	if (repo_contains(office->repo, &ledger.local, &ledger.remote) &&
	    repo_contains(office->repo, &ledger.remote, &ledger.agreed))
		return true;
	return fail(
		error, ERROR_INVALID,
		"the remote's ledger is missing, rewound or written by someone else, so nothing is "
		"sent; find out why, then put this host's back with: reeve trust");
}

static bool push_sides(Office *office, const GPtrArray *names, const GArray *sides, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	if (!names->len)
		return true;
	g_strv_builder_add_many(builder, "push", "-q", "--atomic", "--no-follow-tags",
				"--no-signed", "origin", NULL);
	for (guint i = 0; i < names->len; i++) {
		const Sides *each = &g_array_index(sides, Sides, i);
		const char *name = names->pdata[i];
		g_autofree char *lease =
			g_strconcat("--force-with-lease=" BRANCH_LOCAL, name, ":",
				    git_oid_is_zero(&each->remote) ? "" : HEX(&each->remote), NULL);
		g_autofree char *move =
			g_strconcat(git_oid_is_zero(&each->local) ? "" : HEX(&each->local),
				    ":" BRANCH_LOCAL, name, NULL);

		/* As with branch_move, nothing unattended can name the trusted branch (P1). */
		g_assert(branch_is_reeves(name));
		g_strv_builder_add_many(builder, lease, move, NULL);
	}

	g_auto(GStrv) arguments = g_strv_builder_end(builder);

	if (!git_reach_remote(office, (const char **)arguments, error))
		return false;
	for (guint i = 0; i < names->len; i++)
		if (!branch_set_in_mirror(office->repo, BRANCH_AGREED, names->pdata[i],
					  &g_array_index(sides, Sides, i).local, error))
			return false;
	return true;
}

/* Lets go of `lock`, if there is one, before it reaches for the network. */
static bool push(Office *office, const char *const *names, Fd *lock, GError **error)
{
	g_autoptr(GPtrArray) differing = g_ptr_array_new();
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(Sides));

	for (; *names; names++) {
		Sides sides;

		if (!read_sides(&sides, office, *names, error))
			return false;
		/* A push may have arrived although git failed, or was killed. */
		if (git_oid_equal(&sides.local, &sides.remote) &&
		    !follow(office, *names, &sides, error))
			return false;
		/* What the remote did to a proposal is for mirror_follow_proposals, and no record
		 * is deleted. */
		if (git_oid_equal(&sides.local, &sides.remote) ||
		    (g_str_has_prefix(*names, "proposal/")
			     ? !git_oid_equal(&sides.remote, &sides.agreed)
			     : git_oid_is_zero(&sides.local)))
			continue;
		/* The push is forced, and would wipe out what a newer Reeve wrote there. */
		if (!g_str_has_prefix(*names, "proposal/") &&
		    !logbook_check_not_newer(office->repo, *names, &sides.remote, error))
			return false;
		g_ptr_array_add(differing, (char *)*names);
		g_array_append_val(all, sides);
	}
	if (lock)
		file_close(lock);
	return push_sides(office, differing, all, error);
}

bool mirror_push(Office *office, const char *const *names, GError **error)
{
	return push(office, names, NULL, error);
}

bool mirror_push_proposals(Office *office, GError **error)
{
	g_auto(Fd) lock = record_lock(office, error);
	g_auto(GStrv) branches = lock < 0 ? NULL : list_proposal_branches(office, error);
	g_autofree char *record = office_own_branch(office, "proposals");
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	if (!branches)
		return false;
	g_strv_builder_addv(builder, (const char **)branches);
	g_strv_builder_add(builder, record);

	g_auto(GStrv) names = g_strv_builder_end(builder);

	return push(office, (const char **)names, &lock, error);
}

bool mirror_is_published(const Office *office, const char *name, const git_oid *head)
{
	git_oid remote;

	return branch_tip(&remote, office->repo, BRANCH_FETCHED, name, NULL) &&
	       git_oid_equal(&remote, head);
}
