#include "audit/audit.h"
#include "base/clock.h"
#include "cli/command.h"

static const char *or_dash(const json_t *row, const char *key)
{
	return json_get_text(row, key) ? json_get_text(row, key) : "-";
}

static void print_rows(const json_t *list, const char *const *keys, const char *if_none)
{
	g_autoptr(json_t) rows = json_pack("[[]]");

	for (const char *const *key = keys; *key; key++) {
		g_autofree char *heading = g_ascii_strup(*key, -1);

		json_array_append_new(json_array_get(rows, 0), json_text(heading));
	}
	json_each (each, list)
		table_add(rows, or_dash(each, keys[0]), or_dash(each, keys[1]),
			  or_dash(each, keys[2]), or_dash(each, keys[3]), or_dash(each, keys[4]),
			  keys[5] ? or_dash(each, keys[5]) : NULL, NULL);
	if (json_array_size(list))
		print_table(rows);
	else
		print("%s\n", if_none);
}

static bool show_message(const Call *call, const json_t *audit, GError **error)
{
	json_each (message, json_object_get(audit, "messages")) {
		if (!json_says(message, "id", call->args[0]))
			continue;
		if (call->options.json)
			print_json(message);
		for (const char *const *key =
			     WORDS("id", "state", "sent", "approved", "by", "proof", "commit",
				   "agent", "run", "model", "instructions");
		     *key && !call->options.json; key++)
			print("%-13s %s\n", *key, or_dash(message, *key));
		return true;
	}
	return fail(error, ERROR_NOT_FOUND, "no message had the id %s by then; see: reeve audit",
		    call->args[0]);
}

bool cmd_audit(Call *call, GError **error)
{
	gint64 time = clock_now();

	if (call->options.at &&
	    !clock_parse_time(&time, call->options.at, call->snapshot->rules->zone, error))
		return fail_prefix(error, "--at: ");

	/* Another machine's clock may be a little ahead of this one's. */
	g_autoptr(json_t) audit =
		audit_take(call->snapshot, time, !call->options.at, call->args[0], error);

	if (!audit)
		return false;
	if (call->args[0])
		return show_message(call, audit, error);
	if (call->options.json) {
		print_json(audit);
		return true;
	}
	print("As of %s\n\n", json_get_text(audit, "at"));
	print_rows(json_object_get(audit, "switches"),
		   WORDS("name", "state", "since", "by", "proof"), "Nothing was armed.");
	print("\n");
	print_rows(json_object_get(audit, "messages"),
		   WORDS("id", "state", "approved", "by", "proof", "agent"),
		   "There was no message.");
	if (json_array_size(json_object_get(audit, "messages")))
		print("\nFor the run, model and instructions behind one: reeve audit ID\n");
	return true;
}
