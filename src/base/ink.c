#include "base/ink.h"

#include "base/text.h"

#include <string.h>
#include <wchar.h>

enum {
	TAB_STOP = 8,
	HANG = 2,
	CELL_LIMIT = 4096,
};

Inked *inked_new(void)
{
	Inked *inked = g_new(Inked, 1);

	*inked = (Inked){ .text = g_string_new(NULL), .inks = g_string_new(NULL) };
	return inked;
}

void inked_free(Inked *inked)
{
	g_string_free(inked->text, true);
	g_string_free(inked->inks, true);
	g_free(inked);
}

/* Gives this ink to the text that has none yet. */
static void colour_rest(Inked *inked, Ink ink)
{
	size_t start = inked->inks->len;

	g_string_set_size(inked->inks, inked->text->len);
	memset(inked->inks->str + start, ink, inked->text->len - start);
}

void inked_add(Inked *inked, Ink ink, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *safe = text_printable(text);

	g_string_append(inked->text, safe);
	colour_rest(inked, ink);
}

/* Curses goes by the C library's widths, which know only ASCII where there is no locale. */
int ink_advance(gunichar character, int column)
{
	if (character >= ' ' && character <= '~')
		return 1;
	if (character == '\t')
		return TAB_STOP - column % TAB_STOP;

	int width = wcwidth((wchar_t)character);

	if (width >= 0)
		return width;
	return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int ink_width(const char *text)
{
	int width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += ink_advance(g_utf8_get_char(text), width);
	return width;
}

void inked_cell(Inked *inked, Ink ink, int width, const char *text)
{
	g_autofree char *cleaned = text && *text ? text_line(text, CELL_LIMIT) : NULL;
	const char *line = cleaned ? cleaned : "";
	bool is_cut = ink_width(line) > width;
	const char *end = line;
	int used = 0;

	if (width < 1)
		return;
	for (; *end; end = g_utf8_next_char(end)) {
		int more = ink_advance(g_utf8_get_char(end), used);

		if (used + more > width - is_cut)
			break;
		used += more;
	}
	g_string_append_len(inked->text, line, end - line);
	if (is_cut)
		g_string_append(inked->text, "…");

	size_t filled = inked->text->len, spaces = (size_t)(width - used - is_cut);

	memset(g_string_set_size(inked->text, filled + spaces)->str + filled, ' ', spaces);
	colour_rest(inked, ink);
}

void inked_end_line(Inked *inked)
{
	size_t end = inked->text->len;

	while (end && inked->text->str[end - 1] == ' ')
		end--;
	g_string_append_c(g_string_truncate(inked->text, end), '\n');
	g_string_truncate(inked->inks, end);
	colour_rest(inked, INK_PLAIN);
}

/* Where a line that has `room` columns ends. It takes at least one character. */
static const char *find_break(const char *start, int room)
{
	const char *at = start, *after_space = NULL;
	bool has_word = false;

	for (int used = 0; *at && *at != '\n'; at = g_utf8_next_char(at)) {
		used += ink_advance(g_utf8_get_char(at), used);
		if (used > room && at > start)
			return *at == ' ' ? at + 1 : after_space ? after_space : at;
		if (*at == ' ' && has_word && used > room / 3)
			after_space = at + 1;
		has_word = has_word || *at != ' ';
	}
	return at;
}

GArray *inked_wrap(const Inked *inked, int width, bool hangs)
{
	GArray *lines = g_array_new(false, false, sizeof(InkedLine));
	const char *text = inked->text->str;
	int indent = 0;

	for (const char *at = text; *at;) {
		const char *end = find_break(at, width - indent);
		InkedLine line = { (guint)(at - text), (guint)(end - text), indent };

		g_array_append_val(lines, line);
		if (*end == '\n')
			indent = 0;
		else if (hangs && !indent)
			indent = MIN((int)strspn(at, " ") + HANG, width / 2);
		at = end + (*end == '\n');
	}
	return lines;
}

bool ink_is_wanted(void)
{
	const char *refusal = g_getenv("NO_COLOR");

	return !refusal || !*refusal;
}
