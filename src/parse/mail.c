#include "parse/mail.h"

#include "parse/automatic.h"
#include "parse/body.h"
#include "parse/headers.h"

#include <string.h>

/* GMime keeps an object for every header and part, so these bound its memory. */
enum {
	HEADER_LIMIT = MIB,
	BOUNDARY_LIMIT = 50000,
	FIELD_LIMIT = 200000,
};

typedef struct {
	GMimeStream *stream;
	unsigned fields;
} Tally;

void parse_mail_init(void)
{
	/* For text without a usable label. The last accepts any bytes. */
	static const char *charsets[] = { "utf-8", "windows-1252", "iso-8859-1", NULL };

	g_mime_init();
	g_mime_parser_options_set_fallback_charsets(g_mime_parser_options_get_default(), charsets);
}

/* Undoes what editors and exports do to a saved mail. */
static void tidy_file(GByteArray *file)
{
	guint start = file->len >= 3 && memcmp(file->data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;

	while (start < file->len && g_ascii_isspace(file->data[start]))
		start++;
	if (start > 0)
		g_byte_array_remove_range(file, 0, start);
	if (file->len == 0 || memchr(file->data, '\n', file->len))
		return;
	for (guint i = 0; i < file->len; i++)
		if (file->data[i] == '\r')
			file->data[i] = '\n';
}

/* Also turns a NUL in the header, where GMime would end the value, into a space. */
static bool check_lines(GByteArray *file, GError **error)
{
	bool is_header = true;
	unsigned boundaries = 0;

	for (size_t start = 0, length; start < file->len; start += length + 1) {
		guint8 *line = file->data + start;
		const guint8 *end = memchr(line, '\n', file->len - start);

		length = end ? (size_t)(end - line) : file->len - start;
		if (length == 0 || (length == 1 && line[0] == '\r'))
			is_header = false;
		if (is_header && start + length > HEADER_LIMIT)
			return fail(error, ERROR_INVALID,
				    "not a mail, or its header is larger than the limit of %d MiB",
				    HEADER_LIMIT / MIB);
		for (size_t i = 0; is_header && i < length; i++)
			line[i] = line[i] ? line[i] : ' ';
		if (length > 2 && line[0] == '-' && line[1] == '-' && ++boundaries > BOUNDARY_LIMIT)
			return fail(error, ERROR_INVALID,
				    "more lines could begin a part than the limit of %d",
				    BOUNDARY_LIMIT);
	}
	return true;
}

/* Any text that begins "word: " parses, so a mail is known by its headers. */
static bool is_mail(GMimeMessage *message)
{
	static const char *const usual[] = { "From", "To", "Subject", "Message-ID", "Received" };

	for (size_t i = 0; message && i < G_N_ELEMENTS(usual); i++)
		if (g_mime_object_get_header(GMIME_OBJECT(message), usual[i]))
			return true;
	return false;
}

/* Only GMime knows which lines are the parts' headers, and only the file's end stops it. */
static void count_field(GMimeParser *parser G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
			const char *value G_GNUC_UNUSED, gint64 offset G_GNUC_UNUSED, void *data)
{
	Tally *tally = data;

	if (++tally->fields > FIELD_LIMIT)
		g_mime_stream_seek(tally->stream, 0, GMIME_STREAM_SEEK_END);
}

static GMimeMessage *read_message(GBytes *bytes, GError **error)
{
	GByteArray *file = g_bytes_unref_to_array(bytes);

	tidy_file(file);

	g_autoptr(GMimeStream) stream = g_mime_stream_mem_new_with_byte_array(file);

	if (!check_lines(file, error))
		return NULL;

	g_autoptr(GMimeParser) parser = g_mime_parser_new_with_stream(stream);
	Tally tally = { .stream = stream };

	g_mime_parser_set_header_regex(parser, "", count_field, &tally);

	g_autoptr(GMimeMessage) message = g_mime_parser_construct_message(parser, NULL);

	if (tally.fields > FIELD_LIMIT) {
		error_set(error, ERROR_INVALID,
			  "it and its parts have more header fields than the limit of %d",
			  FIELD_LIMIT);
		return NULL;
	}
	if (is_mail(message))
		return g_steal_pointer(&message);
	error_set(error, ERROR_INVALID,
		  "not a mail: it does not begin with headers such as From and Subject; "
		  "save the message's source, as in an .eml file");
	return NULL;
}

json_t *parse_mail(GBytes *bytes, int out, const char *folder, GError **error)
{
	g_autoptr(GMimeMessage) message = read_message(bytes, error);

	if (!message)
		return NULL;

	bool is_cut = false;
	g_autoptr(json_t) mail = parse_headers(message, &is_cut);
	g_autoptr(json_t) list = json_array();
	Attachments attachments = { .out = out, .folder = folder, .list = list };
	g_autofree char *text = parse_body(message, &attachments, &is_cut, error);

	if (!text)
		return NULL;
	json_object_set_new(mail, "text", json_text(text));
	json_object_set(mail, "attachments", list);
	json_object_set_new(mail, "truncated", json_boolean(is_cut || attachments.is_cut));
	json_object_set_new(mail, "automatic", json_boolean(parse_is_automatic(message)));
	return g_steal_pointer(&mail);
}
