/* Separated text as rows of cells, through libcsv. */
#pragma once
#include "base/error.h"

typedef struct {
	const char *const *cells;
	size_t count;
	size_t filled; /* the cells that are not blank; at least one */
	size_t width;  /* up to the last of those */
	size_t line;   /* that it starts on */
	bool follows_gap;
} Row;

/* Returns false to stop, with *error set only if that is a failure. */
typedef bool (*RowVisit)(const Row *row, void *data, GError **error);

typedef struct {
	const char *text; /* with LF line ends */
	size_t line;	  /* that it starts on */
	char separator;
} Sheet;

/* Visits each row that is not blank. */
bool sheet_visit(const Sheet *sheet, RowVisit visit, void *data, GError **error);
bool cell_is_blank(const char *cell);
