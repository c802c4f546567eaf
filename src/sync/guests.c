#include "sync/guests.h"

#include "office/link.h"
#include "proposal/everywhere.h"
#include "proposal/record.h"
#include "proposal/settle.h"
#include "repo/branch.h"
#include "sync/git.h"
#include "sync/mirror.h"
#include "sync/pulls.h"
#include "sync/upkeep.h"
#include "trust/guest.h"
#include "trust/lease.h"
#include "trust/sync.h"

static bool fetch(Office *guest, GError **error)
{
	g_auto(Fd) lock = mirror_lock(guest, error);

	return lock >= 0 && mirror_fetch(guest, error) &&
	       mirror_follow_trusted(guest, false, error) &&
	       lease_renew(guest->host, clock_now(), error);
}

/* Not part of a fetch: a source that is only read must not take over another's proposals. */
static bool adopt_proposals(Office *guest, GError **error)
{
	g_auto(Fd) lock = mirror_lock(guest, error);

	return lock >= 0 && mirror_mind_gaps(guest, false, error) && mirror_restore(guest, error) &&
	       mirror_follow_proposals(guest, error) && mirror_follow_record(guest, error);
}

static bool push_proposals(Office *guest, GError **error)
{
	g_auto(Fd) lock = mirror_lock(guest, error);

	return lock >= 0 && mirror_push_proposals(guest, error);
}

static bool settle(Office *guest, GError **error)
{
	g_auto(Fd) lock = record_lock(guest, error);

	return lock >= 0 && settle_record(guest, NULL, error);
}

static bool publish(Office *guest, const Snapshot *snapshot, GError **error)
{
	if (!adopt_proposals(guest, error))
		return false;
	if (!link_has_forge(guest->link))
		return settle(guest, error) && push_proposals(guest, error);

	g_autofree char *path = host_path(guest->host, "locks", ".pulls");
	g_auto(Fd) lock = file_lock(path, true, error);
	g_autoptr(Snapshot) view = lock < 0 ? NULL : guest_snapshot(guest, snapshot, error);
	g_autoptr(Forge) forge = view ? forge_open(guest->link, guest->store, error) : NULL;

	return forge && settle(guest, error) && pulls_read(view, forge, error) &&
	       push_proposals(guest, error) && pulls_write(view, forge, error);
}

/* Only forward from `from`, which is empty for a new branch: a person's push meanwhile is never
 * lost. */
static bool push_to(Office *guest, const char *branch, const char *commit, const char *from,
		    GError **error)
{
	g_autofree char *lease =
		g_strconcat("--force-with-lease=" BRANCH_LOCAL, branch, ":", from, NULL);
	g_autofree char *move = g_strconcat(commit, ":" BRANCH_LOCAL, branch, NULL);
	g_auto(Fd) lock = mirror_lock(guest, error);

	return lock >= 0 && git_reach_remote(guest,
					     WORDS("push", "-q", "--no-follow-tags", "--no-signed",
						   lease, "origin", move),
					     error);
}

bool guests_take_step(Office *office, const char *name, char **words, GError **error)
{
	g_autoptr(Snapshot) snapshot = snapshot_take(office, error);
	const Source *source = snapshot ? catalog_get(snapshot->rules->sources, name) : NULL;

	if (!source || source->kind != SOURCE_GIT)
		return snapshot &&
		       fail(error, ERROR_INVALID, "the rules no longer have a git source %s", name);

	g_autoptr(Office) guest = guest_open(office, source, error);

	if (!guest)
		return false;
	if (g_str_equal(words[0], SYNC_PUSH_TO) && g_strv_length(words) == 4)
		return push_to(guest, words[1], words[2], words[3], error);
	if (g_str_equal(words[0], SYNC_FETCH))
		return fetch(guest, error) && upkeep_pack(guest, error);
	if (g_str_equal(words[0], SYNC_ALL) && !fetch(guest, error))
		return false;
	return publish(guest, snapshot, error);
}

bool guests_sync_all(Office *office, GError **error)
{
	g_autoptr(Snapshot) snapshot = snapshot_take(office, error);
	g_autoptr(GPtrArray) guests = snapshot ? everywhere_waiting(snapshot, error) : NULL;

	for (guint i = 0; guests && i < guests->len; i++) {
		Office *guest = guests->pdata[i];
		g_autoptr(GError) local = NULL;

		if (!(fetch(guest, &local) && publish(guest, snapshot, &local)) && !*error)
			error_set(error, ERROR_FAILED, "the source %s failed: %s", guest->source,
				  local->message);
	}
	return !*error;
}
