/* Tables as spreadsheets save them. What could be read in two ways is refused. Messages count
 * columns and quote no cell, since they are kept and passed on. */
#include "parse/items.h"
#include "parse/separator.h"
#include "parse/sheet.h"

#include <string.h>

#define ANOTHER_HEADER "if the header is another line, give its number in header:"

/* Where the header is: the first row with two values, below any titles, which have one. */
typedef struct {
	size_t first_line, second_line, wide_line;
	bool has_gap; /* between the first two rows */
	Row above;    /* the last row before the wide one, without its cells */
} Search;

typedef struct {
	Items *items;
	size_t header_line;
	bool is_header_given;
	GPtrArray *names; /* "" for a column that has none */
} Reading;

static bool search_row(const Row *row, void *data, GError **error)
{
	Search *search = data;

	if (row->filled > 1) {
		search->wide_line = row->line;
		/* Such as ",amount" over "Ada,12". */
		if (search->first_line && !row->follows_gap && row->filled == 2 &&
		    search->above.width == row->width)
			error_set(error, ERROR_INVALID,
				  "line %zu: this may be a title, or a header that lacks a name; "
				  "add the name, or write header: %zu",
				  search->above.line, row->line);
		return false;
	}
	if (!search->first_line) {
		search->first_line = row->line;
	} else if (!search->second_line) {
		search->second_line = row->line;
		search->has_gap = row->follows_gap;
	}
	search->above = *row;
	return true;
}

static size_t find_header(const Sheet *sheet, GError **error)
{
	Search search = { 0 };

	if (!sheet_visit(sheet, search_row, &search, error))
		return 0;
	if (search.wide_line)
		return search.wide_line;
	if (search.first_line && !search.has_gap)
		return search.first_line;
	if (search.first_line)
		error_set(error, ERROR_INVALID,
			  "line %zu: this may be a title, or the name of the only column; "
			  "write header: %zu or header: %zu, or set separator:",
			  search.first_line, search.first_line, search.second_line);
	else
		error_set(error, ERROR_INVALID, "it is empty; it needs at least a header");
	return 0;
}

/* Without padding, and with one space for a line end or a run of spaces. */
static char *tidy_name(const char *cell)
{
	GString *name = g_string_new(NULL);

	for (bool has_space = false; *cell; cell = g_utf8_next_char(cell)) {
		gunichar character = g_utf8_get_char(cell);

		if (!g_unichar_isspace(character)) {
			if (has_space && name->len)
				g_string_append_c(name, ' ');
			g_string_append_unichar(name, character);
		}
		has_space = g_unichar_isspace(character);
	}
	return g_string_free(name, false);
}

static bool is_figure(const char *name)
{
	return strpbrk(name, "0123456789") && !name[strspn(name, "0123456789+-.,:/ ")];
}

static bool take_header(Reading *reading, const Row *row, GError **error)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < row->width; i++) {
		char *name = tidy_name(row->cells[i]);

		g_ptr_array_add(reading->names, name);
		if (!reading->is_header_given && is_figure(name))
			return fail(
				error, ERROR_INVALID,
				"line %zu: column %zu is a number or a date, so this may not be "
				"the header; write header: %zu if it is, else add one or give "
				"its line",
				row->line, i + 1, row->line);
		if (*name && !g_hash_table_add(taken, name))
			return fail(error, ERROR_INVALID,
				    "line %zu: column %zu repeats an earlier column's name; rename "
				    "it, or " ANOTHER_HEADER,
				    row->line, i + 1);
	}
	return true;
}

static bool take_item(const Reading *reading, const Row *row, GError **error)
{
	const GPtrArray *names = reading->names;

	if (row->count < names->len || row->width > names->len)
		return fail(
			error, ERROR_INVALID,
			"line %zu: the number of values is %zu, but the header on line %zu names "
			"%u; mend the row or the header, check separator:, or " ANOTHER_HEADER,
			row->line, MAX(row->width, MIN(row->count, names->len)),
			reading->header_line, names->len);
	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];

		if (*name)
			items_add_value(reading->items, name, row->cells[i]);
		else if (!cell_is_blank(row->cells[i]))
			return fail(error, ERROR_INVALID,
				    "line %zu: column %u has a value, but no name on line %zu; "
				    "name it, or " ANOTHER_HEADER,
				    row->line, i + 1, reading->header_line);
	}
	return items_end_item(reading->items, error);
}

static bool take_row(const Row *row, void *data, GError **error)
{
	Reading *reading = data;

	if (row->line <= reading->header_line)
		return row->line < reading->header_line || take_header(reading, row, error);
	return reading->names->len && take_item(reading, row, error);
}

static void skip_to_line(Sheet *sheet, size_t line)
{
	for (; sheet->line < line && *sheet->text; sheet->line++) {
		sheet->text = strchrnul(sheet->text, '\n');
		sheet->text += *sheet->text == '\n';
	}
}

/* Excel's first line, "sep=;". */
static void take_separator_line(Sheet *sheet)
{
	g_autoptr(GRegex) form = g_regex_new("^\"?sep=([,;\t|:^~])\"?[,;\t ]*$",
					     G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int start;

	if (!g_regex_match_full(form, sheet->text, (gssize)strcspn(sheet->text, "\n"), 0, 0, &match,
				NULL))
		return;
	g_match_info_fetch_pos(match, 1, &start, NULL);
	sheet->separator = sheet->text[start];
	skip_to_line(sheet, 2);
}

bool items_from_csv(Items *items, char *text, const json_t *settings, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	size_t given = (size_t)json_get_int(settings, "header");
	const char *separator = json_get_text(settings, "separator");
	Sheet sheet = { .text = text, .line = 1 };

	take_separator_line(&sheet);
	skip_to_line(&sheet, given);
	if (separator)
		sheet.separator = *separator;
	if (!sheet.separator)
		sheet.separator = separator_find(sheet.text, sheet.line, error);
	if (!sheet.separator)
		return false;

	Reading reading = { .items = items,
			    .header_line = given ? given : find_header(&sheet, error),
			    .is_header_given = given,
			    .names = names };

	return reading.header_line && sheet_visit(&sheet, take_row, &reading, error) &&
	       (names->len ||
		fail(error, ERROR_INVALID, "line %zu: no header is here; check header:", given));
}
