#include "base/clock.h"
#include "cli/command.h"
#include "office/component.h"

enum {
	DEFAULT_COUNT = 5,
	COUNT_LIMIT = 100000,
};

bool cmd_schedule(Call *call, GError **error)
{
	g_autoptr(Component) component =
		component_load(call->snapshot->rules, call->args[0], error);
	g_autoptr(json_t) times = json_array();
	int count = call->options.count ? call->options.count : DEFAULT_COUNT;
	gint64 time = clock_now();

	if (!component || (component->problems->len && !component_check_ready(component, error)))
		return false;
	if (!component->cron)
		return fail(error, ERROR_INVALID,
			    "%s has no schedule; add one such as schedule: \"0 7 * * 1-5\"",
			    component->path);
	if (count > COUNT_LIMIT)
		return fail(error, ERROR_INVALID, "-n may be at most %d", COUNT_LIMIT);
	if (call->options.from &&
	    !clock_parse_time(&time, call->options.from, component->zone, error))
		return fail_prefix(error, "--from: ");
	while (count-- > 0 && (time = cron_next(component->cron, component->zone, time))) {
		g_autofree char *local =
			call->options.json ? NULL : clock_format_local(time, component->zone);

		if (local)
			print("%s\n", local);
		else
			json_array_append_new(times, json_time(time));
	}
	if (call->options.json)
		print_json(times);
	return true;
}
