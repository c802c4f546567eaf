#include "outbox/past.h"

#include "office/problem.h"
#include "outbox/ledger.h"
#include "trust/trial.h"

static bool was_sent(Office *office, const char *path)
{
	g_autofree char *id = trial_item_id(path);
	g_autofree char *hash = id ? ledger_hash(id) : NULL;
	g_autoptr(json_t) rows =
		hash ? store_rows(office->store, NULL,
				  "SELECT hash FROM items WHERE hash = ? AND state = 'sent'",
				  TEXT(hash))
		     : NULL;

	return json_array_size(rows) > 0;
}

void past_excuse(GPtrArray *problems, Office *office)
{
	if (!problems->len || !ledger_sync(office, NULL))
		return;
	for (guint i = problems->len; i > 0; i--) {
		const Problem *problem = problems->pdata[i - 1];

		if (was_sent(office, problem->path))
			g_ptr_array_remove_index(problems, i - 1);
	}
}
