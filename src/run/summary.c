#include "run/job.h"

#include "run/runlog.h"

static json_t *describe(const json_t *record)
{
	json_t *run = json_object();

	for (const char *const *key = (const char *[]){ "id", "item", "outcome", "cause", NULL };
	     *key; key++)
		json_set_text(run, *key, json_get_text(record, *key));
	return run;
}

json_t *job_summarise(const json_t *runs)
{
	g_autoptr(GString) report = g_string_new(NULL);
	json_t *effects = json_array(), *list = json_array();
	const json_t *worst = NULL;

	json_each (record, runs) {
		const char *text = json_get_text(record, "report");

		if (!worst || runlog_outcome(record) > runlog_outcome(worst))
			worst = record;
		if (report->len && report->str[report->len - 1] != '\n')
			g_string_append_c(report, '\n');
		g_string_append(report, text ? text : "");
		json_array_extend(effects, json_object_get(record, "effects"));
		json_array_append_new(list, describe(record));
	}
	return json_pack("{s:s, s:o, s:o, s:o, s:o}", "outcome",
			 outcome_names[runlog_outcome(worst)], "cause",
			 json_text(json_get_text(worst, "cause")), "report", json_text(report->str),
			 "effects", effects, "runs", list);
}
