#include "alarm/backlog.h"

#include "alarm/alarm.h"
#include "base/clock.h"
#include "office/switch.h"
#include "outbox/copies.h"
#include "outbox/item.h"
#include "trust/arming.h"

enum {
	OVERDUE_AFTER = HOUR,
	UNREAD_AFTER = 3 * DAY,
	IDS_NAMED = 5,
};

typedef struct {
	ItemState state;
	const char *kind, *what, *cure;
} Trouble;

static const Trouble troubles[] = {
	{ ITEM_UNKNOWN, "unknown", "may or may not have left",
	  "ask whether it arrived; then delete its file, or run: reeve outbox retry ID" },
	{ ITEM_FAILED, "failed", "refused by the server",
	  "reeve outbox says why; then delete its file, or mend it and run: reeve outbox retry "
	  "ID" },
	{ ITEM_HELD, "held", "held back", "reeve outbox says why, and what releases it" },
	{ ITEM_EXPIRED, "expired", "expired unsent",
	  "give it a later expires:, or delete its file" },
	{ ITEM_SENT, "reused", "changed after it was sent",
	  "to send the new text, rename its file" },
	{ ITEM_FLAGGED, "overdue", "approved but not sent", "to learn why, run: reeve send" },
};

static bool has_trouble(const Item *item, const Trouble *trouble)
{
	if (item->state != trouble->state || item->is_pending)
		return false;
	if (item->state == ITEM_FLAGGED)
		return !item->is_paced && item->ready + OVERDUE_AFTER <= clock_now();
	return item->state != ITEM_SENT || item->reused;
}

/* An item's reason may quote a server or a draft, so it is left to `reeve outbox`. */
static void judge_trouble(json_t *alarms, const GPtrArray *items, const Trouble *trouble)
{
	g_autoptr(GString) ids = g_string_new(NULL);
	gint64 since = 0;
	guint count = 0;

	for (guint i = 0; i < items->len; i++) {
		const Item *item = items->pdata[i];

		if (!has_trouble(item, trouble))
			continue;
		if (++count <= IDS_NAMED)
			g_string_append_printf(ids, "%s%s", ids->len ? ", " : "", item->id);
		if (item->state == ITEM_FLAGGED)
			since = since ? MIN(since, item->ready) : item->ready;
	}
	if (count > IDS_NAMED)
		g_string_append_printf(ids, " and %u more", count - IDS_NAMED);
	if (count)
		json_set_int(alarm_add(alarms, SWITCH_SENDER, trouble->kind, since, "%s: %s; %s",
				       trouble->what, ids->str, trouble->cure),
			     "count", trouble->state == ITEM_FLAGGED ? 0 : count);
}

void backlog_judge_items(json_t *alarms, const Snapshot *snapshot, const GPtrArray *items)
{
	bool is_paused = arming_pause(snapshot, SWITCH_SENDER).exists;

	for (size_t i = 0; i < G_N_ELEMENTS(troubles); i++)
		if (troubles[i].state != ITEM_FLAGGED || !is_paused)
			judge_trouble(alarms, items, &troubles[i]);
}

void backlog_judge_proposals(json_t *alarms, const json_t *open)
{
	g_autoptr(json_t) oldest = json_object();
	const char *agent;
	json_t *since;

	json_each (proposal, open) {
		gint64 opened =
			MAX(json_get_int(proposal, "opened"), json_get_int(proposal, "changed"));
		gint64 known = json_get_int(oldest, json_get_text(proposal, "agent"));

		if (opened + UNREAD_AFTER <= clock_now() && (!known || opened < known))
			json_set_int(oldest, json_get_text(proposal, "agent"), opened);
	}
	json_object_foreach (oldest, agent, since)
		alarm_add(alarms, agent, "unread", json_integer_value(since),
			  "a proposal has waited more than 3 days for you; see: reeve proposals");
}

void backlog_judge_copies(json_t *alarms, Store *store)
{
	g_autoptr(json_t) copies = copies_list(store, false, NULL);
	const json_t *oldest = json_array_get(copies, 0);

	if (oldest && json_get_int(oldest, "at") + OVERDUE_AFTER <= clock_now())
		alarm_add(alarms, SWITCH_SENDER, "unfiled", json_get_int(oldest, "at"),
			  "mail on %s was sent, but its copy is not in the Sent folder; to learn "
			  "why, run: reeve send",
			  json_get_text(oldest, "channel"));
}
