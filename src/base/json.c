#include "base/json.h"

#include "base/clock.h"

#include <string.h>

enum {
	CONTAINER_LIMIT = 500000,
};

/* It stops counting past the limit. */
static size_t count_byte(const char *text, size_t size, char byte)
{
	size_t count = 0;

	for (const char *at = text;
	     count <= CONTAINER_LIMIT && (at = memchr(at, byte, size - (size_t)(at - text))); at++)
		count++;
	return count;
}

/* An empty object is 2 bytes as text and over 200 in memory, so a limit on bytes is not enough. */
bool json_check_size(const char *text, size_t size, const char *name, GError **error)
{
	size_t containers = 0;
	bool is_quoted = false;

	/* Few texts have that many brackets even with those in quotes, and these are found fast. */
	if (size <= CONTAINER_LIMIT ||
	    count_byte(text, size, '{') + count_byte(text, size, '[') <= CONTAINER_LIMIT)
		return true;
	for (size_t i = 0; i < size && containers <= CONTAINER_LIMIT; i++) {
		if (text[i] == '"')
			is_quoted = !is_quoted;
		else if (is_quoted)
			i += text[i] == '\\';
		else
			containers += text[i] == '{' || text[i] == '[';
	}
	return containers <= CONTAINER_LIMIT ||
	       fail(error, ERROR_INVALID, "%s has more than the limit of %d objects and lists",
		    name, CONTAINER_LIMIT);
}

json_t *json_parse(const void *data, size_t size, const char *name, GError **error)
{
	if (!json_check_size(data, size, name, error))
		return NULL;
	/* Jansson reads past one that follows a number, where any other reader stops. */
	if (size && memchr(data, '\0', size)) {
		error_set(error, ERROR_INVALID, "%s is not valid JSON: it holds a NUL character",
			  name);
		return NULL;
	}

	json_error_t problem;
	json_t *value = json_loadb(size ? data : "", size, JSON_REJECT_DUPLICATES, &problem);

	if (!value) {
		g_autofree char *cause = g_utf8_make_valid(problem.text, -1);

		error_set(error, ERROR_INVALID, "%s is not valid JSON: line %d: %s", name,
			  problem.line, cause);
	}
	return value;
}

json_t *json_parse_bytes(GBytes *bytes, const char *name, GError **error)
{
	return json_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), name, error);
}

char *json_line(const json_t *value)
{
	return json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
}

json_t *json_text(const char *text)
{
	if (!text)
		return json_null();
	/* Nearly all is UTF-8 already, and needs no mended copy. */
	if (g_utf8_validate(text, -1, NULL))
		return json_string_nocheck(text);

	g_autofree char *valid = g_utf8_make_valid(text, -1);

	return json_string_nocheck(valid);
}

json_t *json_texts(const char *const *texts)
{
	json_t *array = json_array();

	for (; texts && *texts; texts++)
		json_array_append_new(array, json_text(*texts));
	return array;
}

json_t *json_time(gint64 time)
{
	g_autofree char *text = time ? clock_format(time) : NULL;

	return json_text(text);
}

const char *json_get_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

gint64 json_get_int(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

void json_set_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, json_text(text));
}

void json_set_int(json_t *object, const char *key, gint64 number)
{
	json_object_set_new(object, key, json_integer(number));
}

bool json_says(const json_t *object, const char *key, const char *text)
{
	return text && g_strcmp0(json_get_text(object, key), text) == 0;
}
