/* The separator is the candidate that most rows hold outside quotes. Another may be in every
 * value, as a decimal comma is, but then the header lacks it. */
#include "parse/separator.h"

#include <string.h>

enum {
	CANDIDATES = 4,
	SAMPLE_ROWS = 1000,
};

static const char candidates[] = ",;\t|";
static const char *const spellings[] = { "\",\"", "\";\"", "tab", "\"|\"" };

typedef struct {
	size_t rows;	   /* that hold it */
	size_t first_line; /* of those rows */
	unsigned company;  /* the candidates that the first one holds, a bit each */
} Tally;

static const char *skip_quoted(const char *at, size_t *line)
{
	for (at++; *at; at++) {
		*line += *at == '\n';
		if (*at == '"' && *++at != '"')
			break;
	}
	return at;
}

/* Returns the candidates that the row at *text holds, and moves to the next. */
static unsigned scan_row(const char **text, size_t *line)
{
	const char *at = *text;
	unsigned held = 0;

	for (bool starts_cell = true; *at && *at != '\n';) {
		const char *candidate = strchr(candidates, *at);

		if (starts_cell && *at == '"') {
			at = skip_quoted(at, line);
			starts_cell = false;
			continue;
		}
		if (candidate)
			held |= 1U << (candidate - candidates);
		starts_cell = candidate || (starts_cell && *at == ' ');
		at++;
	}
	*text = at + (*at == '\n');
	++*line;
	return held;
}

static void count_rows(Tally *tallies, const char *text, size_t line)
{
	for (size_t rows = 0; *text && rows < SAMPLE_ROWS;) {
		size_t start = line;
		unsigned held = scan_row(&text, &line);

		rows += held != 0;
		for (int i = 0; i < CANDIDATES; i++) {
			if ((held & 1U << i) && tallies[i].rows++ == 0) {
				tallies[i].first_line = start;
				tallies[i].company = held;
			}
		}
	}
}

char separator_find(const char *text, size_t line, GError **error)
{
	Tally tallies[CANDIDATES] = { 0 };
	int best = 0;

	count_rows(tallies, text, line);
	/* Of two that tie, the earlier one was in a title and is missing from the header. */
	for (int i = 1; i < CANDIDATES; i++)
		if (tallies[i].rows > tallies[best].rows ||
		    (tallies[i].rows == tallies[best].rows &&
		     tallies[i].first_line > tallies[best].first_line))
			best = i;
	for (int i = 0; i < CANDIDATES; i++) {
		if (i == best || tallies[i].rows < tallies[best].rows ||
		    !(tallies[best].company & 1U << i))
			continue;
		error_set(
			error, ERROR_INVALID,
			"line %zu: two separators would fit; write separator: %s or separator: %s",
			tallies[best].first_line, spellings[best], spellings[i]);
		return 0;
	}
	return candidates[best];
}
