/* The model's tools. */
#pragma once
#include "agent/work.h"

typedef struct {
	const char *name, *type, *description;
	bool is_required;
} ToolParameter;

typedef struct {
	const char *name, *description;
	ToolParameter parameters[7]; /* ends with a NULL name */
	bool ends_run;
	bool (*is_offered)(const Brief *brief);
	/* Takes checked arguments. The result, or the error, is for the model. */
	char *(*run)(Work *work, const json_t *arguments, GError **error);
} Tool;

/* The tools that this component was given the means for. */
GPtrArray *toolbox_offer(const Brief *brief);
const Tool *toolbox_find(const GPtrArray *tools, const char *name);
/* The JSON Schema of a tool's arguments. */
json_t *toolbox_schema(const Tool *tool);
bool toolbox_check(const Tool *tool, json_t *arguments, GError **error);
/* Whether text is a call that the model wrote out instead of making. A report may speak of
 * tools; a reply has no reason to name one. */
bool toolbox_is_written_call(const char *text, bool is_reply);
