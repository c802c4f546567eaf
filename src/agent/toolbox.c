#include "agent/toolbox.h"

#include "agent/compose.h"
#include "agent/prompt.h"
#include "agent/shelf.h"
#include "base/text.h"

static char *list_files(Work *work, const json_t *arguments, GError **error)
{
	g_autofree char *list = shelf_list(work->brief, json_get_text(arguments, "folder"), error);

	return list ? prompt_fence(list) : NULL;
}

static char *read_file(Work *work, const json_t *arguments, GError **error)
{
	size_t next = 0;
	g_autofree char *page = shelf_read(&next, work->brief, json_get_text(arguments, "path"),
					   json_get_int(arguments, "offset"), error);
	g_autofree char *fenced = page ? prompt_fence(page) : NULL;

	if (fenced && next)
		return g_strdup_printf("%s\nThe file is truncated here; go on with offset %zu.",
				       fenced, next);
	return g_steal_pointer(&fenced);
}

static char *write_file(Work *work, const json_t *arguments, GError **error)
{
	char *path = shelf_write(work->brief, json_get_text(arguments, "path"),
				 json_get_text(arguments, "text"), error);

	if (!path)
		return NULL;
	work_add_written(work, path);
	return g_strdup("Written.");
}

static char *draft_message(Work *work, const json_t *arguments, GError **error)
{
	char *draft = compose_message(work->brief, arguments, error);

	if (!draft)
		return NULL;
	work_add_draft(work, draft);
	return g_strdup("Drafted. A person will decide whether it is sent.");
}

static char *draft_reply(Work *work, const json_t *arguments, GError **error)
{
	return work_reply(work, json_get_text(arguments, "text"), error) ? g_strdup("Drafted.")
									 : NULL;
}

static char *nothing_to_do(Work *work, const json_t *arguments, GError **error G_GNUC_UNUSED)
{
	const char *reason = json_get_text(arguments, "reason");

	work->found_nothing = true;
	work->conclusion = text_is_blank(reason) ? g_strdup("Nothing to do.")
						 : g_strconcat("Nothing to do: ", reason, NULL);
	return g_strdup("Noted.");
}

static bool can_write(const Brief *brief)
{
	return json_array_size(brief->writes) > 0;
}

static bool can_draft(const Brief *brief)
{
	return !brief->mail && json_array_size(brief->channels) > 0;
}

static const Tool table[] = {
	{
		.name = "list_files",
		.description = "List the files that you can read: the office's under /desk, and "
			       "fetched data under /in.",
		.parameters = { { "folder", "string", "Leave it out to list everything.", false } },
		.is_offered = shelf_has_files,
		.run = list_files,
	},
	{
		.name = "read_file",
		.description = "Read a text file under /desk or /in, a page at a time.",
		.parameters = { { "path", "string", "As list_files gives it.", true },
				{ "offset", "integer", "Where the last page ended.", false } },
		.is_offered = shelf_has_files,
		.run = read_file,
	},
	{
		.name = "write_file",
		.description = "Make or replace a file under /desk. A person reviews the change.",
		.parameters = { { "path", "string", "The file's path.", true },
				{ "text", "string", "Its whole new content.", true } },
		.is_offered = can_write,
		.run = write_file,
	},
	{
		.name = "draft_message",
		.description = "Draft one message. It is sent only if a person approves it.",
		.parameters = { { "channel", "string", "One of your channels.", true },
				{ "to", "string", "Addresses, with commas. Mail needs one.",
				  false },
				{ "cc", "string", "Addresses, with commas.", false },
				{ "subject", "string", "One line.", false },
				{ "key", "string",
				  "A lasting name for the matter, such as invoice-114/reminder-2. "
				  "A key that was proposed before is not proposed again.",
				  false },
				{ "text", "string", "Exactly as it will be sent.", true } },
		.is_offered = can_draft,
		.run = draft_message,
	},
	{
		.name = "draft_message",
		.description = "Draft the reply to the mail. This ends your work.",
		.parameters = { { "text", "string", "Exactly as it will be sent.", true } },
		.ends_run = true,
		.is_offered = brief_can_reply,
		.run = draft_reply,
	},
	{
		.name = "nothing_to_do",
		.description = "Say that you looked, and that no reply or other work is needed. "
			       "This ends your work.",
		.parameters = { { "reason", "string", "Why, in one sentence.", false } },
		.ends_run = true,
		.run = nothing_to_do,
	},
};

GPtrArray *toolbox_offer(const Brief *brief)
{
	GPtrArray *tools = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
		if (!table[i].is_offered || table[i].is_offered(brief))
			g_ptr_array_add(tools, (void *)&table[i]);
	return tools;
}

const Tool *toolbox_find(const GPtrArray *tools, const char *name)
{
	for (guint i = 0; i < tools->len; i++)
		if (g_str_equal(((const Tool *)tools->pdata[i])->name, name))
			return tools->pdata[i];
	return NULL;
}

json_t *toolbox_schema(const Tool *tool)
{
	json_t *properties = json_object(), *required = json_array();

	for (const ToolParameter *parameter = tool->parameters; parameter->name; parameter++) {
		json_object_set_new(properties, parameter->name,
				    json_pack("{ss ss}", "type", parameter->type, "description",
					      parameter->description));
		if (parameter->is_required)
			json_array_append_new(required, json_string(parameter->name));
	}
	return json_pack("{ss so so}", "type", "object", "properties", properties, "required",
			 required);
}

bool toolbox_check(const Tool *tool, json_t *arguments, GError **error)
{
	g_autoptr(json_t) rest = json_copy(arguments);

	if (!json_is_object(rest))
		return fail(error, ERROR_INVALID,
			    "the arguments of %s must be one valid JSON object", tool->name);
	for (const ToolParameter *parameter = tool->parameters; parameter->name; parameter++) {
		const json_t *value = json_object_get(rest, parameter->name);
		bool fits = g_str_equal(parameter->type, "integer") ? json_is_integer(value)
								    : json_is_string(value);

		if (!fits && (parameter->is_required || (value && !json_is_null(value))))
			return fail(error, ERROR_INVALID, "%s needs \"%s\" as a JSON %s",
				    tool->name, parameter->name, parameter->type);
		json_object_del(rest, parameter->name);
	}
	return json_object_size(rest) == 0 ||
	       fail(error, ERROR_INVALID, "%s takes no \"%s\"", tool->name,
		    json_object_iter_key(json_object_iter(rest)));
}

bool toolbox_is_written_call(const char *text, bool is_reply)
{
	g_autoptr(GString) names = g_string_new(table[0].name);

	for (size_t i = 1; i < G_N_ELEMENTS(table); i++)
		g_string_append_printf(names, "|%s", table[i].name);

	g_autofree char *pattern = g_strdup_printf(
		/* The markers of chat templates, and a call as JSON. */
		"<tool_call|<function[=_]|<invoke |\\[TOOL_CALLS\\]|<\\|python_tag\\|>|"
		"\"name\"\\s*:\\s*\"\\w+\"\\s*,\\s*\"(arguments|parameters|input)\"\\s*:|"
		/* One of our tools, before arguments or at the very start. */
		"\\b(?<tool>%s)%s|^\\W*(?&tool)\\W*(:|\\n|$)|\\{\\s*\"\\w+\"\\s*:\\s*\"(?&tool)\"",
		names->str, is_reply ? "\\b" : "(\\(|\"?:?\\s*\\{)");

	return g_regex_match_simple(pattern, text, 0, 0);
}
