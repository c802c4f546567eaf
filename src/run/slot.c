#include "run/slot.h"

#include "health/pulse.h"

bool slot_take(bool *taken, Office *office, const char *name, gint64 slot, GError **error)
{
	g_auto(Transaction) transaction = store_begin(office->store, error);
	g_autoptr(json_t) pulse = transaction ? pulse_get(office, name, error) : NULL;
	g_autoptr(json_t) added =
		pulse ? store_rows(office->store, error,
				   "INSERT OR IGNORE INTO slots VALUES (?, ?) RETURNING slot",
				   TEXT(name), NUMBER(slot))
		      : NULL;

	if (!added)
		return false;
	*taken = json_array_size(added) > 0;
	json_set_int(pulse, "slot", slot);
	/* After the clock was put right, a slot from before may come round again. */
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
