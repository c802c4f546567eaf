#include "sync/witness.h"

#include "base/clock.h"
#include "office/people.h"
#include "trust/authority.h"
#include "trust/proof.h"
#include "trust/snapshot.h"
#include "trust/updates.h"

#define WAITING_KEY "witness-waiting"

enum {
	/* A forge writes its feed a moment after it has moved the branch. */
	QUICK_LOOKS = 6,
	QUICK_PAUSE_US = 400 * 1000,
	DEEP_PAGES = 200,
	PATIENCE = 10 * MINUTE,
};

typedef struct {
	Office *office;
	Forge *forge;
	Store *known;
	git_oid judged, tip, missing;
} Hearing;

bool witness_check_token(Forge *forge, const json_t *people, GError **error)
{
	g_autofree char *login = forge_login(forge, error);

	if (!login || !people_is_owner(people, people_by_login(people, login)))
		return login != NULL;
	return fail(
		error, ERROR_INVALID,
		"the token belongs to %s, an owner, so the forge could not tell that owner's "
		"approval "
		"from Reeve's own pushes. Either make a bot account with write access and use its "
		"token, or choose approval: branch (reeve init --approval branch), which trusts "
		"everyone who can push",
		login);
}

static bool trace(Hearing *hearing, GError **error)
{
	g_autoptr(json_t) chain =
		updates_trace(&hearing->missing, hearing->known, hearing->office->repo,
			      &hearing->judged, &hearing->tip, error);

	return chain != NULL;
}

/* Asked after the updates, so that a merge among them should be on the list by now. */
static bool keep(Hearing *hearing, const json_t *found, GError **error)
{
	const json_t *oldest = json_array_get(found, json_array_size(found) - 1);
	gint64 since = MAX(json_get_int(oldest, "at") - MINUTE, 1);
	g_autoptr(json_t) pulls = forge_list_pulls(hearing->forge, &since, NULL, error);

	if (!pulls)
		return false;
	json_each (update, found) {
		json_each (pull, pulls)
			if (json_says(pull, "merge", json_get_text(update, "after")) &&
			    json_says(pull, "base", hearing->office->branch))
				json_set_text(update, "pull",
					      json_get_text(pull, "branch")
						      ? json_get_text(pull, "branch")
						      : "");
		/* Taken for the owner's own push, it would vouch for all that was on the branch. */
		if (json_is_true(json_object_get(update, "by_pull")) &&
		    !json_object_get(update, "pull"))
			continue;
		if (!updates_put(hearing->known, update, error))
			return false;
	}
	return trace(hearing, error);
}

/* Reads pages until the updates reach back to the judged commit. */
static bool look(Hearing *hearing, int pages, GError **error)
{
	g_autoptr(json_t) by_after = json_object(), found = json_array();
	g_autofree char *page = NULL;
	git_oid wanted = hearing->missing;
	bool is_done = false;

	while (!is_done && pages-- > 0) {
		g_autoptr(json_t) updates =
			forge_list_updates(hearing->forge, hearing->office->branch, &page, error);

		if (!updates)
			return false;
		is_done = !page;
		json_each (update, updates) {
			const char *after = json_get_text(update, "after");

			if (after && !json_object_get(by_after, after))
				json_object_set(by_after, after, update);
			is_done |= json_says(update, "after", HEX(&hearing->judged));
		}
		for (json_t *update; !git_oid_is_zero(&wanted) &&
				     (update = json_object_get(by_after, HEX(&wanted)));) {
			git_oid before = update_id(update, "before");
			bool goes_on =
				repo_contains(hearing->office->repo, &wanted, &before) &&
				!repo_contains(hearing->office->repo, &hearing->judged, &before);

			json_array_append(found, update);
			json_object_del(by_after, HEX(&wanted));
			wanted = goes_on ? before : (git_oid){ 0 };
		}
		is_done |= git_oid_is_zero(&wanted);
	}
	return !json_array_size(found) || keep(hearing, found, error);
}

/* Sets *waited to how long this same update has been missing. */
static bool note_waiting(gint64 *waited, const Hearing *hearing, GError **error)
{
	const char *missing = HEX(&hearing->missing);
	g_autofree char *note = NULL;
	g_autofree char *fresh = g_strdup_printf("%s %" G_GINT64_FORMAT, missing, clock_now());

	if (!store_get(&note, hearing->office->store, WAITING_KEY, error))
		return false;
	*waited = note && g_str_has_prefix(note, missing)
			  ? ABS(clock_now() - g_ascii_strtoll(note + strlen(missing), NULL, 10)) + 1
			  : 0;
	return *waited || store_set(hearing->office->store, WAITING_KEY, fresh, error);
}

static bool hear(Hearing *hearing, GError **error)
{
	gint64 waited;

	if (!note_waiting(&waited, hearing, error))
		return false;
	for (int looks = 0; !waited && looks < QUICK_LOOKS && !git_oid_is_zero(&hearing->missing);
	     looks++) {
		g_usleep(looks ? QUICK_PAUSE_US : 0);
		if (!look(hearing, 1, error))
			return false;
	}
	if (!git_oid_is_zero(&hearing->missing) && !look(hearing, DEEP_PAGES, error))
		return false;
	if (git_oid_is_zero(&hearing->missing) || !note_waiting(&waited, hearing, error))
		return git_oid_is_zero(&hearing->missing);

	/* The forge answers, and does not know. From here the change is held, with an alarm. */
	g_autoptr(json_t) unknown = json_pack("{s:s, s:I}", "after", HEX(&hearing->missing), "at",
					      (json_int_t)clock_now());

	return waited < PATIENCE || updates_put(hearing->known, unknown, error);
}

bool witness(Office *office, Forge *forge, GError **error)
{
	g_autoptr(Snapshot) snapshot = snapshot_take(office, error);
	Hearing hearing = { .office = office, .forge = forge };

	if (!snapshot || !proof_judged(&hearing.judged, office, error))
		return false;
	if (git_oid_equal(&hearing.judged, &snapshot->tip))
		return true;

	g_autoptr(json_t) authority = authority_load(office, error);

	if (!authority || authority_approval(authority) != APPROVAL_FORGE)
		return authority != NULL;

	g_autoptr(Store) known = hearing.known = updates_open(office, error);

	hearing.tip = snapshot->tip;
	if (!known || !trace(&hearing, error))
		return false;
	return git_oid_is_zero(&hearing.missing) ||
	       (witness_check_token(forge, json_object_get(authority, "people"), error) &&
		hear(&hearing, error));
}
