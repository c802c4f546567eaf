#include "trust/checkpoint.h"

#include "base/file.h"
#include "trust/authority.h"
#include "trust/holds.h"

#include <unistd.h>

enum {
	SIZE_LIMIT = 256 * MIB,
};

static char *path_of(const Office *office)
{
	return host_path(office->host, "judged.json", NULL);
}

/* Leaves *out NULL when there is none, or `reeve trust` has begun anew since. */
static bool load(json_t **out, const Office *office, GError **error)
{
	g_autofree char *path = path_of(office);
	g_autoptr(GError) local = NULL;
	g_autoptr(GBytes) bytes = file_read(AT_FDCWD, path, SIZE_LIMIT, &local);
	g_autoptr(json_t) copy = bytes ? json_parse_bytes(bytes, path, &local) : NULL;

	if (!copy)
		return error_is(local, ERROR_NOT_FOUND) ||
		       fail(error, ERROR_INVALID, "%s; to judge the branch again, remove that file",
			    local->message);
	if (json_says(copy, "since", HEX(&office->host->since)))
		*out = g_steal_pointer(&copy);
	return true;
}

bool checkpoint_commit(git_oid *out, const Office *office, GError **error)
{
	g_autoptr(json_t) copy = NULL;

	if (!load(&copy, office, error))
		return false;
	*out = copy ? repo_parse_id(json_get_text(copy, "judged")) : office->host->since;
	return true;
}

/* Tells `reeve audit` where proof begins. */
static bool note_vouched(Office *office, GError **error)
{
	g_autoptr(json_t) entry = json_pack("{s:s}", "vouched", HEX(&office->host->since));
	g_autofree char *text = json_line(entry);

	return authority_approval(office->host->authority) == APPROVAL_BRANCH ||
	       store_run(office->store, error, "INSERT INTO verdicts (verdict) VALUES (?)",
			 TEXT(text));
}

bool checkpoint_restore(Office *office, GError **error)
{
	Store *store = office->store;
	g_autoptr(json_t) copy = NULL;

	if (!load(&copy, office, error))
		return false;
	if (!copy)
		return holds_restore(store, office->host->holds, error) &&
		       note_vouched(office, error);
	json_each (row, json_object_get(copy, "retirements"))
		if (!store_run(store, error, "REPLACE INTO retirements VALUES (?, ?)",
			       TEXT(json_get_text(row, "component")),
			       TEXT(json_get_text(row, "head"))))
			return false;
	json_each (row, json_object_get(copy, "verdicts"))
		if (!store_run(store, error, "INSERT INTO verdicts (verdict) VALUES (?)",
			       TEXT(json_get_text(row, "verdict"))))
			return false;
	return holds_restore(store, json_object_get(copy, "holds"), error) &&
	       authority_keep(office, json_object_get(copy, "authority"), error);
}

static bool add(json_t *copy, const char *key, json_t *value)
{
	return json_object_set_new(copy, key, value) == 0;
}

bool checkpoint_save(Office *office, const git_oid *judged, GError **error)
{
	Store *store = office->store;
	g_autofree char *path = path_of(office);
	g_autoptr(json_t) copy =
		json_pack("{s:s, s:s}", "since", HEX(&office->host->since), "judged", HEX(judged));

	if (!add(copy, "authority", authority_load(office, error)) ||
	    !add(copy, "verdicts",
		 store_rows(store, error, "SELECT verdict FROM verdicts ORDER BY number")))
		return false;
	if (authority_approval(json_object_get(copy, "authority")) == APPROVAL_BRANCH &&
	    !json_array_size(json_object_get(copy, "verdicts")) && access(path, F_OK) < 0)
		return true;
	if (!add(copy, "holds", holds_load(store, error)) ||
	    !add(copy, "retirements", store_rows(store, error, "SELECT * FROM retirements")))
		return false;

	g_autofree char *text = json_line(copy);

	return file_save(path, text, error);
}
