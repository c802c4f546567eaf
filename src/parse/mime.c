#include "parse/mime.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>

/* Windows mailers name a standard and send its superset, or use names that iconv lacks. */
static const char *widen(const char *label)
{
	static const char *const supersets[][2] = {
		{ "ks_c_5601-1987", "CP949" }, { "euc-kr", "CP949" },
		{ "shift_jis", "CP932" },      { "shift-jis", "CP932" },
		{ "x-sjis", "CP932" },	       { "windows-31j", "CP932" },
		{ "tis-620", "CP874" },	       { "iso-8859-9", "CP1254" },
		{ "iso-8859-1", "CP1252" },    { "unicode-1-1-utf-7", "UTF-7" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(supersets); i++)
		if (g_ascii_strcasecmp(label, supersets[i][0]) == 0)
			return supersets[i][1];
	return label;
}

static gboolean relabel(const GMatchInfo *word, GString *out, void *unused G_GNUC_UNUSED)
{
	g_autofree char *label = g_match_info_fetch(word, 1);

	g_string_append_printf(out, "=?%s", widen(label));
	return false;
}

static char *widen_words(const char *line)
{
	static GRegex *start;

	if (!start)
		start = g_regex_new("=\\?([\\w-]++)(?=\\?[BbQq]\\?)", G_REGEX_RAW, 0, NULL);

	char *widened = strstr(line, "=?")
				? g_regex_replace_eval(start, line, -1, 0, 0, relabel, NULL, NULL)
				: NULL;

	return widened ? widened : g_strdup(line);
}

static gboolean spell_in_q(const GMatchInfo *word, GString *out, void *unused G_GNUC_UNUSED)
{
	g_autofree char *charset = g_match_info_fetch(word, 1);
	g_autofree char *base64 = g_match_info_fetch(word, 2);
	size_t size;
	g_autofree guchar *bytes = g_base64_decode(base64, &size);

	g_string_append_printf(out, "=?%s?Q?", charset);
	for (size_t i = 0; i < size; i++)
		g_string_append_printf(out, "=%02X", bytes[i]);
	g_string_append(out, "?=");
	return false;
}

char *parse_encoded_value(GMimeHeader *header)
{
	const char *raw = header ? g_mime_header_get_raw_value(header) : NULL;
	g_autofree char *unfolded = g_mime_utils_header_unfold(raw ? raw : "");
	g_autofree char *line = widen_words(unfolded);

	if (!strstr(line, "=?="))
		return g_steal_pointer(&line);

	g_autoptr(GRegex) padded = g_regex_new(
		"=\\?([^? "
		"]++)\\?[Bb]\\?((?:[A-Za-z0-9+/]{4})*+[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)\\?=",
		G_REGEX_RAW, 0, NULL);
	char *mended = g_regex_replace_eval(padded, line, -1, 0, 0, spell_in_q, NULL, NULL);

	return mended ? mended : g_steal_pointer(&line);
}

char *parse_encoded_header(GMimeObject *object, const char *name)
{
	GMimeHeaderList *headers = g_mime_object_get_header_list(object);

	return parse_encoded_value(g_mime_header_list_get_header(headers, name));
}

GBytes *parse_part_bytes(GMimePart *part)
{
	GMimeDataWrapper *content = g_mime_part_get_content(part);
	GByteArray *bytes = g_byte_array_new();
	g_autoptr(GMimeStream) stream = g_mime_stream_mem_new_with_byte_array(bytes);

	g_mime_stream_mem_set_owner(GMIME_STREAM_MEM(stream), false);
	if (content)
		g_mime_data_wrapper_write_to_stream(content, stream);
	return g_byte_array_free_to_bytes(bytes);
}

/* A NUL would end the C string, and hide the rest of the mail. */
static void drop_nuls(GString *text)
{
	size_t length = 0;

	for (size_t i = 0; i < text->len; i++)
		if (text->str[i])
			text->str[length++] = text->str[i];
	g_string_truncate(text, length);
}

/* GMime's own filter drops what it cannot convert, and nobody would know. */
static char *convert(iconv_t converter, const char *data, size_t size)
{
	g_autoptr(GString) text = g_string_sized_new(size);
	char *in = (char *)data;

	for (bool is_last = false; !is_last;) {
		char chunk[4096], *out = chunk;
		size_t room = sizeof(chunk);

		/* A call without input gives up a letter that was waiting for its accent. */
		is_last = size == 0;

		size_t result = iconv(converter, is_last ? NULL : &in, &size, &out, &room);
		bool is_stuck = result == (size_t)-1 && errno != E2BIG;

		g_string_append_len(text, chunk, out - chunk);
		if (is_stuck && size > 0) {
			g_string_append_unichar(text, 0xfffd);
			in++;
			size--;
		}
	}
	drop_nuls(text);
	return text_salvage(text->str, text->len);
}

static char *to_utf8(const char *data, size_t size, const char *charset)
{
	const char *name = charset && *charset ? g_mime_charset_canon_name(charset) : "us-ascii";
	/* Mailers that say Latin-1 send its Windows superset, and ASCII is only their default. */
	bool is_latin1 = !g_ascii_strcasecmp(name, "iso-8859-1");
	iconv_t converter =
		g_ascii_strcasecmp(name, "us-ascii")
			? g_mime_iconv_open("UTF-8", is_latin1 ? "windows-1252" : widen(charset))
			: (iconv_t)-1;

	if (converter != (iconv_t)-1) {
		char *text = convert(converter, data, size);

		g_mime_iconv_close(converter);
		return text;
	}

	g_autoptr(GString) whole = g_string_new_len(data, (gssize)size);

	drop_nuls(whole);

	g_autofree char *text = g_mime_utils_decode_8bit(NULL, whole->str, whole->len);

	return text_salvage(text, strlen(text));
}

char *parse_text(GBytes *bytes, const char *charset)
{
	char *text = to_utf8(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), charset);
	g_autoptr(GBytes) valid = g_bytes_new_take(text, strlen(text));

	return text_decode(valid, NULL);
}

char *parse_flowed(const char *text, bool deletes_space)
{
	GString *out = g_string_new(NULL);
	bool is_open = false;
	size_t open_depth = 0;

	for (const char *line = text, *end; *line; line = end + (*end == '\n')) {
		size_t depth = strspn(line, ">");
		const char *words = line + depth + (line[depth] == ' ');

		end = strchrnul(words, '\n');

		bool is_signature = end - words == 3 && memcmp(words, "-- ", 3) == 0;

		if (is_open && (depth != open_depth || is_signature)) {
			g_string_append_c(out, '\n');
			is_open = false;
		}
		if (!is_open && depth > 0)
			g_string_append_len(out, line, (gssize)depth);
		if (!is_open && depth > 0 && end > words)
			g_string_append_c(out, ' ');
		is_open = end > words && end[-1] == ' ' && !is_signature;
		open_depth = depth;
		g_string_append_len(out, words, end - words - (is_open && deletes_space));
		if (!is_open && *end)
			g_string_append_c(out, '\n');
	}
	return g_string_free(out, false);
}
