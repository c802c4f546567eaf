#include "office/field.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/url.h"

#include <string.h>

Fields fields_at(const Fields *fields, const Node *map)
{
	return (Fields){ .map = map, .path = fields->path, .problems = fields->problems };
}

void field_problem(const Fields *fields, const char *key, const char *format, ...)
{
	const Node *node = key ? node_get(fields->map, key) : NULL;
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (!node)
		node = fields->map;
	problems_add(fields->problems, fields->path, node ? node->line : 1, "%s", message);
}

void field_take_error(const Fields *fields, const char *key, GError **error)
{
	if (*error)
		field_problem(fields, key, "%s: %s", key, (*error)->message);
	g_clear_error(error);
}

bool fields_allow(const Fields *fields, const char *const *known)
{
	if (!fields->map)
		return false;
	if (fields->map->kind != NODE_MAP) {
		field_problem(fields, NULL, "%s must be keys and values, such as \"%s: ...\"",
			      fields->map->key ? fields->map->key : "this", known[0]);
		return false;
	}
	for (guint i = 0; i < fields->map->items->len; i++) {
		const char *key = ((Node *)fields->map->items->pdata[i])->key;

		if (g_strv_contains(known, key))
			continue;

		g_autofree char *hint = text_suggest(key, known);

		field_problem(fields, key, "unknown key \"%s\"%s", key, hint);
	}
	return true;
}

bool field_exists(const Fields *fields, const char *key)
{
	return node_get(fields->map, key) != NULL;
}

void fields_require(const Fields *fields, const char *const *keys)
{
	for (; *keys; keys++)
		if (!field_exists(fields, *keys))
			field_problem(fields, NULL, "\"%s\" is missing; add it", *keys);
}

const char *field_peek(const Fields *fields, const char *key)
{
	const Node *node = node_get(fields->map, key);

	if (node && node->kind != NODE_TEXT)
		field_problem(fields, key, "%s takes a single value", key);
	else if (node && (!node->text || !*node->text))
		field_problem(fields, key, "%s has no value; give one or remove the key", key);
	else if (node)
		return node->text;
	return NULL;
}

char *field_text(const Fields *fields, const char *key)
{
	return g_strdup(field_peek(fields, key));
}

char *field_secret(const Fields *fields, const char *key)
{
	const char *name = field_peek(fields, key);

	if (!name || text_is_name(name))
		return g_strdup(name);
	field_problem(fields, key,
		      "%s takes the name of a secret, never its value; store that with: "
		      "reeve secret set NAME",
		      key);
	return NULL;
}

char *field_url(const Fields *fields, const char *key, const char *const *schemes)
{
	const char *url = field_peek(fields, key);
	GError *error = NULL;

	if (url && url_check(url, schemes, &error))
		return g_strdup(url);
	field_take_error(fields, key, &error);
	return NULL;
}

char *field_path(const Fields *fields, const char *key)
{
	const char *path = field_peek(fields, key);

	if (!path || path[0] == '/')
		return g_strdup(path);
	if (g_str_has_prefix(path, "~/"))
		return g_build_filename(g_get_home_dir(), path + 2, NULL);
	field_problem(fields, key, "%s must start with / or ~/", key);
	return NULL;
}

GStrv field_list(const Fields *fields, const char *key)
{
	const Node *node = node_get(fields->map, key);

	if (!node)
		return g_new0(char *, 1);

	g_autoptr(GStrvBuilder) texts = g_strv_builder_new();

	if (node->text && strstr(node->text, ", "))
		field_problem(fields, key, "%s: write a list in brackets, as in [a.csv, b.csv]",
			      key);
	else if (node->text)
		g_strv_builder_add(texts, node->text);
	for (guint i = 0; i < node->items->len; i++) {
		const Node *item = node->items->pdata[i];

		if (item->text && node->kind == NODE_LIST)
			g_strv_builder_add(texts, item->text);
		else
			problems_add(fields->problems, fields->path, item->line,
				     "%s takes a list of plain values, such as [a, \"b: c\"]", key);
	}
	return g_strv_builder_end(texts);
}

GStrv field_command(const Fields *fields, const char *key, const char *example)
{
	const Node *node = node_get(fields->map, key);
	GStrv words = field_list(fields, key);

	if (node && (!words[0] || (node->text && strchr(node->text, ' '))))
		field_problem(fields, key, "%s takes a list, such as %s", key, example);
	return words;
}

int field_choice(const Fields *fields, const char *key, const char *const *choices, int otherwise)
{
	const char *word = field_peek(fields, key);

	if (!word)
		return otherwise;
	for (int i = 0; choices[i]; i++)
		if (g_str_equal(word, choices[i]))
			return i;

	g_autofree char *hint = text_suggest(word, choices);

	field_problem(fields, key, "unknown %s \"%s\"%s", key, word, hint);
	return otherwise;
}

bool field_bool(const Fields *fields, const char *key)
{
	const char *word = field_peek(fields, key);

	if (word && g_ascii_strcasecmp(word, "true") != 0 && g_ascii_strcasecmp(word, "false") != 0)
		field_problem(fields, key, "%s must be true or false, not \"%s\"", key, word);
	return word && g_ascii_strcasecmp(word, "true") == 0;
}

gint64 field_number(const Fields *fields, const char *key, gint64 least, gint64 most,
		    gint64 otherwise)
{
	const char *text = field_peek(fields, key);
	gint64 number = otherwise;

	if (text && !g_ascii_string_to_signed(text, 10, least, most, &number, NULL))
		field_problem(fields, key,
			      "%s must be a whole number from %" G_GINT64_FORMAT
			      " to %" G_GINT64_FORMAT,
			      key, least, most);
	return number;
}

gint64 field_duration(const Fields *fields, const char *key, gint64 otherwise)
{
	const char *text = field_peek(fields, key);
	gint64 seconds = otherwise;
	GError *error = NULL;

	if (text && clock_parse_duration(&seconds, text, &error) && seconds == 0)
		field_problem(fields, key, "%s must be longer than zero", key);
	field_take_error(fields, key, &error);
	return seconds;
}

gint64 field_size(const Fields *fields, const char *key, gint64 otherwise)
{
	const char *text = field_peek(fields, key);
	char *unit;

	if (!text)
		return otherwise;

	gint64 count = g_ascii_strtoll(text, &unit, 10);

	unit += strspn(unit, " ");
	if (count > 0 && count < MIB &&
	    g_strv_contains(WORDS("M", "MB", "MiB", "G", "GB", "GiB"), unit))
		return count * MIB * (unit[0] == 'G' ? KIB : 1);
	field_problem(fields, key, "%s must be a size such as 512M or 2G", key);
	return otherwise;
}

GTimeZone *field_zone(const Fields *fields, const char *key, GTimeZone *otherwise)
{
	const char *name = field_peek(fields, key);
	GError *error = NULL;
	GTimeZone *zone = name ? clock_zone(name, &error) : NULL;

	field_take_error(fields, key, &error);
	return zone ? zone : g_time_zone_ref(otherwise);
}
