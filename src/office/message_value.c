#include "office/message_value.h"

#include "base/text.h"

#include <string.h>
#include <yaml.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

bool value_check_visible(const char *text, GError **error)
{
	gunichar invisible = text_find_invisible(text);

	return !invisible ||
	       fail(error, ERROR_INVALID,
		    "the invisible character U+%04X could hide or reorder text; delete it",
		    invisible);
}

/* Past the quoted string that `text` starts with; NULL when it starts with none. */
static const char *skip_quoted(const char *text)
{
	const char quote = text[0];

	if (quote != '"' && quote != '\'')
		return NULL;
	for (const char *at = text + 1; *at; at++) {
		if (quote == '"' ? at[0] == '\\' && at[1] : at[0] == '\'' && at[1] == '\'')
			at++;
		else if (*at == quote)
			return at + 1;
	}
	return NULL;
}

char *value_unquote(const char *value, GError **error)
{
	const char *end = skip_quoted(value);

	if (!end || *end)
		return g_strdup(value);

	g_auto(yaml_parser_t) parser = { 0 };
	g_auto(yaml_document_t) document = { 0 };

	yaml_parser_initialize(&parser);
	yaml_parser_set_input_string(&parser, (const yaml_char_t *)value, strlen(value));
	if (!yaml_parser_load(&parser, &document)) {
		error_set(error, ERROR_INVALID,
			  "cannot read the quoted value: %s; write a backslash as \\\\, or leave "
			  "the quotes out",
			  parser.problem);
		return NULL;
	}

	const yaml_node_t *node = yaml_document_get_root_node(&document);
	const char *text = (const char *)node->data.scalar.value;

	if (strcspn(text, "\n") != node->data.scalar.length) {
		error_set(error, ERROR_INVALID, "a value cannot hold a line end or a zero byte");
		return NULL;
	}
	return value_check_visible(text, error) ? g_strdup(text) : NULL;
}

bool value_is_bracketed(const char *value)
{
	return value[0] == '[' && g_str_has_suffix(value, "]");
}

/* Quotes shield commas only where they open an item, so that O'Neil is just a name. */
static size_t item_length(const char *list)
{
	const char *end = skip_quoted(list);

	if (!end || (list[0] == '\'' && !strchr(",", end[strspn(end, " \t")])))
		end = list;
	return (size_t)(end - list) + strcspn(end, ",");
}

GStrv value_split(const char *value)
{
	g_autofree char *list = value_is_bracketed(value) ? g_strndup(value + 1, strlen(value) - 2)
							  : g_strdup(value);
	g_autoptr(GStrvBuilder) items = g_strv_builder_new();

	for (const char *at = list; *(at += strspn(at, ", \t"));) {
		size_t length = item_length(at);
		g_autofree char *item = g_strndup(at, length);

		g_strv_builder_add(items, g_strchomp(item));
		at += length;
	}
	return g_strv_builder_end(items);
}
