#include "base/print.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>

enum {
	COLUMN_LIMIT = 8,
	CELL_LIMIT = 400,
};

G_GNUC_PRINTF(2, 0)
static void print_to(FILE *stream, const char *format, va_list arguments)
{
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	g_autofree char *safe = text_printable(text);

	fputs(safe, stream);
}

void print(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_to(stdout, format, arguments);
	va_end(arguments);
}

void print_error(const char *format, ...)
{
	va_list arguments;

	fflush(stdout);
	fprintf(stderr, "%s: ", program_invocation_short_name);
	va_start(arguments, format);
	print_to(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
}

void print_json(const json_t *value)
{
	g_autofree char *text = json_dumps(value, JSON_INDENT(2));

	if (text_find_invisible(text))
		json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
	else
		fputs(text, stdout);
	putchar('\n');
}

void table_add(json_t *rows, ...)
{
	json_t *row = json_array();
	va_list cells;

	va_start(cells, rows);
	for (const char *cell; (cell = va_arg(cells, const char *));) {
		g_autofree char *line = text_line(cell, CELL_LIMIT);

		json_array_append_new(row, json_text(line));
	}
	va_end(cells);
	json_array_append_new(rows, row);
}

void print_table(const json_t *rows)
{
	long widths[COLUMN_LIMIT] = { 0 };
	g_autoptr(GString) line = g_string_new(NULL);

	json_each (row, rows)
		json_each (cell, row)
			widths[cell_index] =
				MAX(widths[cell_index], g_utf8_strlen(json_string_value(cell), -1));
	json_each (row, rows) {
		g_string_truncate(line, 0);
		json_each (cell, row) {
			const char *text = json_string_value(cell);

			g_string_append_printf(
				line, "%s%*s", text,
				(int)(widths[cell_index] - g_utf8_strlen(text, -1) + 2), "");
		}
		puts(g_strchomp(line->str));
	}
}

int print_finish(int status)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	if (errno != EPIPE)
		print_error("cannot write the output: %s", g_strerror(errno));
	return status ? status : 1;
}
