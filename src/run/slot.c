#include "run/slot.h"

#include "health/pulse.h"
#include "trust/sync.h"

static bool claim_on_remote(bool *is_ours, const Office *office, const char *name, gint64 slot,
			    GError **error)
{
	g_autofree char *time = g_strdup_printf("%" G_GINT64_FORMAT, slot);
	g_autoptr(GError) local = NULL;
	g_autofree char *answer = sync_call(
		office_folder(office), (const char *[]){ SYNC_CLAIM, name, time, NULL }, &local);

	*is_ours = g_strcmp0(answer, "taken") == 0;
	return answer ||
	       fail(error, ERROR_BUSY, "its slot waits for the remote: %s", local->message);
}

bool slot_take(bool *taken, Office *office, const char *name, gint64 slot, GError **error)
{
	bool is_ours = true;

	if (office->link && !claim_on_remote(&is_ours, office, name, slot, error))
		return false;

	g_auto(Transaction) transaction = store_begin(office->store, error);
	g_autoptr(json_t) pulse = transaction ? pulse_get(office, name, error) : NULL;
	g_autoptr(json_t) added =
		pulse ? store_rows(office->store, error,
				   "INSERT OR IGNORE INTO slots VALUES (?, ?) RETURNING slot",
				   TEXT(name), NUMBER(slot))
		      : NULL;

	if (!added)
		return false;
	*taken = is_ours && json_array_size(added) > 0;
	json_set_int(pulse, "slot", slot);
	/* Another host had it, or it has come round again after the clock was put right. */
	if (!*taken) {
		json_set_int(pulse, "since", slot);
		json_object_del(pulse, "queued");
	}
	return pulse_put(office->store, name, pulse, error) && store_commit(&transaction, error);
}

bool slot_give_back(Store *store, const char *name, json_t *pulse, gint64 slot, GError **error)
{
	json_set_int(pulse, "slot", slot - 1);
	return store_run(store, error, "DELETE FROM slots WHERE component = ? AND slot = ?",
			 TEXT(name), NUMBER(slot));
}
