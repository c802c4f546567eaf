#include "parse/sheet.h"

#include <csv.h>
#include <string.h>

enum {
	COLUMN_LIMIT = 16384, /* a spreadsheet's own */
	OPTIONS = CSV_REPALL_NL | CSV_STRICT_FINI,
};

typedef struct {
	struct csv_parser parser;
	GPtrArray *cells;
	Row row;
	bool is_complete;
} Reader;

static void reader_clear(Reader *reader)
{
	csv_free(&reader->parser);
	g_ptr_array_unref(reader->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

bool cell_is_blank(const char *cell)
{
	while (g_unichar_isspace(g_utf8_get_char(cell)))
		cell = g_utf8_next_char(cell);
	return !*cell;
}

static void on_cell(void *bytes, size_t size, void *data)
{
	Reader *reader = data;

	if (++reader->row.count > COLUMN_LIMIT)
		return;

	char *cell = g_strndup(size ? bytes : "", size);

	g_ptr_array_add(reader->cells, cell);
	if (!cell_is_blank(cell)) {
		reader->row.filled++;
		reader->row.width = reader->row.count;
	}
}

static void on_row_end(int terminator G_GNUC_UNUSED, void *data)
{
	((Reader *)data)->is_complete = true;
}

/* Strictly, since a lenient parser would take the rows after a stray quote for one value. Only a
 * quote inside a value that is not quoted, as in 5" pipe, is let through. */
static bool feed(Reader *reader, const char *at, const char *end)
{
	struct csv_parser *parser = &reader->parser;

	while ((at += csv_parse(parser, at, (size_t)(end - at), on_cell, on_row_end, reader)) <
	       end) {
		if (parser->quoted || csv_error(parser) != CSV_EPARSE)
			return false;
		csv_set_opts(parser, OPTIONS);
		at += csv_parse(parser, at, 1, on_cell, on_row_end, reader);
		csv_set_opts(parser, OPTIONS | CSV_STRICT);
	}
	return true;
}

/* Line by line, so that each row knows where it starts. */
static bool read_row(Reader *reader, Sheet *rest, GError **error)
{
	reader->row = (Row){ .line = rest->line };
	reader->is_complete = false;
	g_ptr_array_set_size(reader->cells, 0);
	for (; !reader->is_complete; rest->line++) {
		const char *end = strchrnul(rest->text, '\n'), *newline = "\n";

		if (!*rest->text || !feed(reader, rest->text, end) ||
		    !feed(reader, newline, newline + 1))
			return fail(
				error, ERROR_INVALID,
				"line %zu: a value opens with a quote and does not end with one; "
				"close it and double any quote inside it, or check separator:",
				reader->row.line);
		rest->text = end + (*end == '\n');
	}
	reader->row.cells = (const char *const *)reader->cells->pdata;
	return reader->row.count <= COLUMN_LIMIT ||
	       fail(error, ERROR_INVALID, "line %zu: this passes the limit of %d columns",
		    reader->row.line, COLUMN_LIMIT);
}

bool sheet_visit(const Sheet *sheet, RowVisit visit, void *data, GError **error)
{
	g_auto(Reader) reader = { .cells = g_ptr_array_new_with_free_func(g_free) };
	g_autoptr(GError) local = NULL;
	Sheet rest = *sheet;

	csv_init(&reader.parser, OPTIONS | CSV_STRICT);
	csv_set_delim(&reader.parser, (unsigned char)sheet->separator);
	/* It grows its buffer by this much, and no value is longer than the text. */
	csv_set_blk_size(&reader.parser, strlen(sheet->text) + 2);
	for (bool follows_gap = false; *rest.text; follows_gap = !reader.row.filled) {
		if (!read_row(&reader, &rest, error))
			return false;
		reader.row.follows_gap = follows_gap;
		if (reader.row.filled && !visit(&reader.row, data, &local))
			return !local || fail_with(error, &local);
	}
	return true;
}
