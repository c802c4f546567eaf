/* An array of objects, one that lies inside an object, or JSON Lines. */
#include "parse/items.h"
#include "source/table_json.h"

#include <string.h>

#define WHITE_SPACE " \t\n"

static bool add_object(Items *items, const Document *document, json_t *object, GError **error)
{
	const char *name;
	json_t *value;

	if (!json_is_object(object))
		return fail(error, ERROR_INVALID, "item %zu is not an object such as {\"id\": 1}",
			    items->count + 1);
	json_object_foreach (object, name, value) {
		g_autofree char *text = document_text(document, value);

		items_add_value(items, name, text);
	}
	return items_end_item(items, error);
}

static bool read_lines(Items *items, char *text, GError **error)
{
	for (size_t number = 1; text; number++) {
		const char *line = strsep(&text, "\n");
		g_auto(Document) document = { 0 };

		if (line[strspn(line, WHITE_SPACE)] &&
		    !(document_parse(&document, line, number, error) &&
		      add_object(items, &document, document.root, error)))
			return false;
	}
	return true;
}

/* A whole object on the first line, and more below it, can be nothing else. */
static bool looks_like_lines(const char *text)
{
	const char *start = text + strspn(text, WHITE_SPACE), *end = strchrnul(start, '\n');

	if (*start != '{' || !end[strspn(end, WHITE_SPACE)])
		return false;

	g_autofree char *first = g_strndup(start, (size_t)(end - start));
	g_auto(Document) document = { 0 };

	return document_parse(&document, first, 1, NULL);
}

bool items_from_json(Items *items, char *text, const json_t *settings, GError **error)
{
	const char *path = json_get_text(settings, "items");
	bool is_named_lines = json_is_true(json_object_get(settings, "lines"));
	bool is_array = text[strspn(text, WHITE_SPACE)] == '[';
	g_auto(Document) document = { 0 };

	if (!path && !is_array && (is_named_lines || looks_like_lines(text)))
		return read_lines(items, text, error);
	if (!document_parse(&document, text, 1, error))
		return false;

	const json_t *array = document_items(&document, path, error);

	json_each (object, array)
		if (!add_object(items, &document, object, error))
			return false;
	return array != NULL;
}
