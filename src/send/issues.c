/* Actions on a forge's issues. Each may be repeated without harm, so none ends as unknown. */
#include "forge/issue_edits.h"
#include "send/carrier.h"

static const struct {
	const char *action, *parameter;
	bool (*edit)(Forge *forge, gint64 issue, const char *value, GError **error);
} edits[] = {
	{ "label", "label", forge_label_issue },
	{ "unlabel", "label", forge_unlabel_issue },
	{ "state", "state", forge_set_issue_state },
	{ "assign", "assignee", forge_assign_issue },
};

Delivery issues_deliver(Transport *transport, const Parcel *parcel, GError **error)
{
	g_autoptr(Store) memory = store_open(NULL, error);
	g_autoptr(Forge) forge =
		memory ? forge_open(transport->channel->link, memory, error) : NULL;

	if (!forge)
		return DELIVERY_DOWN;
	for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
		if (g_strcmp0(parcel->message->action, edits[i].action) != 0)
			continue;
		if (!parcel_may_leave(parcel))
			return parcel_kept(error);
		if (edits[i].edit(forge, json_get_int(parcel->params, "issue"),
				  json_get_text(parcel->params, edits[i].parameter), error))
			return DELIVERY_SENT;
		return error_is(*error, ERROR_INVALID) || error_is(*error, ERROR_NOT_FOUND)
			       ? DELIVERY_REFUSED
			       : DELIVERY_DOWN;
	}
	return undelivered(DELIVERY_REFUSED, error, "it carries only actions");
}
