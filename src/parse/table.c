#include "parse/table.h"

#include "base/text.h"
#include "parse/items.h"
#include "source/table_limits.h"

#include <string.h>

static const char *encoding_of(GBytes *bytes, const char *given)
{
	size_t size;
	const char *data = g_bytes_get_data(bytes, &size);

	if (size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0))
		return "UTF-16";
	return !given || (size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0) ? "UTF-8" : given;
}

/* The line that follows the first `size` bytes, which are good. */
static size_t line_after(const char *data, size_t size, const char *encoding)
{
	g_autofree char *text = g_convert(data, (gssize)size, "UTF-8", encoding, NULL, NULL, NULL);
	size_t line = 1;

	for (const char *at = text; at && *at; at++)
		line += *at == '\n' || (*at == '\r' && at[1] != '\n');
	return line;
}

static char *decode(GBytes *bytes, const char *given, GError **error)
{
	const char *encoding = encoding_of(bytes, given);
	size_t size, good = 0, length = 0;
	const char *data = g_bytes_get_data(bytes, &size);
	char *utf8 = g_convert(data, (gssize)size, "UTF-8", encoding, &good, &length, NULL);
	g_autoptr(GBytes) converted = utf8 ? g_bytes_new_take(utf8, length) : NULL;

	if (utf8 && good == size && strlen(utf8) == length)
		return text_decode(converted, error);
	if (utf8 && good == size)
		error_set(
			error, ERROR_INVALID,
			"line %zu: there is a NUL, which no text has; remove it, export the table "
			"as CSV, or write encoding: UTF-16LE if it is that",
			line_after(utf8, strlen(utf8), "UTF-8"));
	else
		error_set(error, ERROR_INVALID,
			  "line %zu: this is not %s text; save it as UTF-8 text, or name its "
			  "encoding, as in encoding: windows-1252",
			  line_after(data, good, encoding), encoding);
	return NULL;
}

static bool convert(Items *items, const char *path, const json_t *settings, GError **error)
{
	g_autoptr(GBytes) bytes = file_read(AT_FDCWD, path, TABLE_BYTES, error);
	g_autofree char *text =
		bytes ? decode(bytes, json_get_text(settings, "encoding"), error) : NULL;

	g_clear_pointer(&bytes, g_bytes_unref);
	if (!text)
		return false;
	return json_says(settings, "format", "csv") ? items_from_csv(items, text, settings, error)
						    : items_from_json(items, text, settings, error);
}

bool parse_table(const char *in_path, const char *out_path, GError **error)
{
	g_autofree char *table = g_build_filename(in_path, "table", NULL);
	g_autofree char *settings_path = g_build_filename(in_path, "settings.json", NULL);
	g_autofree char *result = g_build_filename(out_path, "items.json", NULL);
	g_autoptr(GBytes) saved = file_read(AT_FDCWD, settings_path, MIB, error);
	g_autoptr(json_t) settings = saved ? json_parse_bytes(saved, settings_path, error) : NULL;
	g_autoptr(GString) json = g_string_new(NULL);
	g_autoptr(GError) problem = NULL;
	Items items = { .json = json };

	if (!settings)
		return false;
	if (convert(&items, table, settings, &problem)) {
		items_end(&items);
	} else {
		g_autoptr(json_t) refusal = json_pack("{so}", "error", json_text(problem->message));
		g_autofree char *line = json_line(refusal);

		g_string_assign(json, line);
	}
	return file_write(AT_FDCWD, result, json->str, json->len, 0600, error);
}
