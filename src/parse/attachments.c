#include "parse/attachments.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>

enum {
	COUNT_LIMIT = 100,
	SIZE_LIMIT = 25 * MIB,
	STEM_LIMIT = 100,
	EXTENSION_LIMIT = 16,
	TYPE_LIMIT = 127,
};

/* As the sender wrote it, or NULL. */
static char *wanted_name(GMimeObject *part)
{
	g_autofree char *disposition_text = parse_encoded_header(part, "Content-Disposition");
	g_autoptr(GMimeContentDisposition) disposition =
		g_mime_content_disposition_parse(NULL, disposition_text);
	const char *name = g_mime_content_disposition_get_parameter(disposition, "filename");

	if (name)
		return g_strdup(name);

	g_autofree char *type_text = parse_encoded_header(part, "Content-Type");
	g_autoptr(GMimeContentType) type = g_mime_content_type_parse(NULL, type_text);

	return g_strdup(g_mime_content_type_get_parameter(type, "name"));
}

/* The last part of a path, with only letters, digits, ".", "-" and "_". */
static char *plain_name(const char *wanted)
{
	g_autofree char *valid = g_utf8_make_valid(wanted ? wanted : "", -1);
	const char *slash = strrchr(g_strdelimit(valid, "\\", '/'), '/');
	GString *name = g_string_new(NULL);

	for (const char *at = slash ? slash + 1 : valid; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);
		bool is_kept = g_unichar_isalnum(character) || g_unichar_ismark(character) ||
			       character == '.' || character == '-';

		g_string_append_unichar(name, is_kept ? character : '_');
	}
	return g_string_free(name, false);
}

static char *fold(const char *name)
{
	g_autofree char *lower = g_utf8_casefold(name, -1);

	return g_utf8_normalize(lower, -1, G_NORMALIZE_NFC);
}

/* Some file systems tell neither cases nor Unicode forms apart. */
static bool is_taken(const json_t *list, const char *name)
{
	g_autofree char *folded = fold(name);

	for (size_t i = 0; i < json_array_size(list); i++) {
		g_autofree char *other = fold(json_get_text(json_array_get(list, i), "name"));

		if (g_str_equal(folded, other))
			return true;
	}
	return false;
}

static char *safe_name(const json_t *list, const char *wanted)
{
	g_autofree char *plain = plain_name(wanted);
	const char *dot = strrchr(plain, '.');
	const char *extension =
		dot && dot[1] && strlen(dot) <= EXTENSION_LIMIT ? dot : strchr(plain, '\0');
	const char *start = plain;

	/* A leading dot hides a file, and a leading dash makes it an option. */
	while (start < extension && !g_unichar_isalnum(g_utf8_get_char(start)))
		start = g_utf8_next_char(start);

	g_autofree char *stem = start < extension
					? text_cut(start, MIN(extension - start, STEM_LIMIT))
					: g_strdup("attachment");
	char *name = g_strconcat(stem, extension, NULL);

	/* Numbered by its place in the list, so that equal names do not try each other's numbers.
	 */
	for (size_t number = json_array_size(list) + 1; is_taken(list, name); number++) {
		g_free(name);
		name = g_strdup_printf("%s-%zu%s", stem, number, extension);
	}
	return name;
}

static char *media_type(GMimePart *part)
{
	GMimeContentType *type = g_mime_object_get_content_type(GMIME_OBJECT(part));
	g_autofree char *written = g_mime_content_type_get_mime_type(type);
	g_autofree char *line = text_line(written, TYPE_LIMIT);

	return g_ascii_strdown(line, -1);
}

bool parse_attachment(Attachments *attachments, GMimePart *part, GError **error)
{
	bool has_room = json_array_size(attachments->list) < COUNT_LIMIT;
	g_autoptr(GBytes) bytes = has_room ? parse_part_bytes(part) : NULL;
	size_t size = bytes ? g_bytes_get_size(bytes) : 0;

	if (!has_room || attachments->size + size > SIZE_LIMIT) {
		attachments->is_cut = true;
		return true;
	}

	g_autofree char *wanted = wanted_name(GMIME_OBJECT(part));
	g_autofree char *name = safe_name(attachments->list, wanted);
	g_autofree char *path = g_build_filename(attachments->folder, name, NULL);
	g_autofree char *type = media_type(part);

	attachments->size += size;
	json_array_append_new(attachments->list,
			      json_pack("{ss ss sI ss}", "name", name, "type", type, "size",
					(json_int_t)size, "path", path));
	return file_write(attachments->out, path, g_bytes_get_data(bytes, NULL), size, 0600, error);
}
