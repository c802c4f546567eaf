#include "base/progress.h"
#include "cli/command.h"
#include "cli/effects.h"
#include "cli/remote.h"
#include "health/outcome.h"
#include "run/job.h"
#include "trust/sync.h"

static void print_effect(const json_t *effect)
{
	g_autofree char *line = effect_describe(effect);
	const char *text = json_get_text(effect, "text");

	print("%s\n%s", line, text ? text : "");
}

static void print_summary(const char *name, const json_t *summary)
{
	const char *report = json_get_text(summary, "report");

	print("%s%s", report, *report && !g_str_has_suffix(report, "\n") ? "\n" : "");
	json_each (effect, json_object_get(summary, "effects"))
		print_effect(effect);
	json_each (run, json_object_get(summary, "runs"))
		if (json_get_text(run, "cause"))
			print_error("%s: %s: %s", name, json_get_text(run, "outcome"),
				    json_get_text(run, "cause"));
	if (!json_get_text(summary, "cause"))
		print("%s: %s\n", name, json_get_text(summary, "outcome"));
}

bool cmd_run(Call *call, GError **error)
{
	JobOrder order = { .folder = call->folder,
			   .name = call->args[0],
			   .message = call->options.message,
			   .dry_run = call->options.dry_run };
	g_autofree char *doing = g_strconcat("Running ", order.name, NULL);
	bool is_linked = sync_is_linked(call->folder);

	if (is_linked)
		remote_catch_up_in(call->folder, SYNC_ALL);
	progress_begin(doing);

	g_autoptr(json_t) runs = job_run(&order, error);
	g_autoptr(json_t) summary = job_summarise(runs);

	progress_end();
	if (is_linked && runs && !order.dry_run)
		remote_catch_up_in(call->folder, SYNC_PUBLISH);
	if (!runs)
		json_set_text(summary, "cause", (*error)->message);
	if (call->options.json)
		print_json(summary);
	else if (runs)
		print_summary(order.name, summary);
	call->status = !outcome_is_success(outcome_named(json_get_text(summary, "outcome")));
	return runs != NULL;
}
