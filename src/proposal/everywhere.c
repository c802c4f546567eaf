#include "proposal/everywhere.h"

#include "proposal/record.h"
#include "proposal/settle.h"
#include "trust/guest.h"

json_t *everywhere_list(const Snapshot *snapshot, bool only_open, GError **error)
{
	g_autoptr(json_t) all = settle_list(snapshot->office, only_open, error);
	g_autoptr(GPtrArray) guests = all ? guests_open_all(snapshot, error) : NULL;

	for (guint i = 0; guests && i < guests->len; i++) {
		Office *guest = guests->pdata[i];
		g_autoptr(json_t) more = settle_list(guest, only_open, error);

		if (!more)
			return NULL;
		json_each (proposal, more) {
			g_autofree char *url = record_url(guest, proposal);

			json_set_text(proposal, "repo", guest->source);
			json_set_text(proposal, "url", url);
		}
		json_array_extend(all, more);
	}
	return guests ? g_steal_pointer(&all) : NULL;
}

GPtrArray *everywhere_waiting(const Snapshot *snapshot, GError **error)
{
	g_autoptr(GPtrArray) guests = guests_open_all(snapshot, error);

	for (guint i = guests ? guests->len : 0; i-- > 0;) {
		Office *guest = guests->pdata[i];
		g_autoptr(json_t) open =
			record_sync(guest, error)
				? store_rows(guest->store, error,
					     "SELECT 1 FROM proposals WHERE state = 'open' LIMIT 1")
				: NULL;

		if (!open)
			return NULL;
		if (!json_array_size(open))
			g_ptr_array_remove_index(guests, i);
	}
	return g_steal_pointer(&guests);
}

Office *everywhere_find(const Snapshot *snapshot, const char *name)
{
	g_autoptr(GPtrArray) guests = guests_open_all(snapshot, NULL);

	for (guint i = 0; guests && i < guests->len; i++) {
		g_autoptr(json_t) proposal = settle_find(guests->pdata[i], name, NULL);

		if (proposal)
			return g_ptr_array_steal_index(guests, i);
	}
	return NULL;
}
