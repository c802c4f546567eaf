/* Text in colour, for a terminal. Colour is kept beside the text and never in it, and whatever is
 * added is first made printable, so no text of anybody's can choose how it is drawn. */
#pragma once

#include "base/error.h"

/* One colour, numbered as terminals do, and any of the three manners. */
typedef guint8 Ink;
enum {
	INK_PLAIN,
	INK_RED,
	INK_GREEN,
	INK_YELLOW,
	INK_BLUE,
	INK_MAGENTA,
	INK_CYAN,
	INK_WHITE,
	INK_COLOUR = 7, /* a mask */
	INK_BOLD = 8,
	INK_DIM = 16,
	INK_REVERSE = 32,
};

typedef struct {
	GString *text;
	GString *inks; /* one for each byte of the text */
} Inked;

Inked *inked_new(void);
void inked_free(Inked *inked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inked, inked_free)

void inked_add(Inked *inked, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* `text` on one line, padded or cut to exactly `width` columns. NULL is blank. */
void inked_cell(Inked *inked, Ink ink, int width, const char *text);
/* Ends a line of cells, without the last ones' padding. */
void inked_end_line(Inked *inked);

/* The bytes of one line on a screen, which starts `indent` columns in. */
typedef struct {
	guint start, end;
	int indent;
} InkedLine;

/* Of InkedLine. It breaks between words where it can, and leaves nothing out. With `hangs`, the
 * rest of a line that was broken is indented, so that it cannot pass for a line of its own. */
GArray *inked_wrap(const Inked *inked, int width, bool hangs);

/* The columns that a character takes when it stands at `column`, and that a line of text takes. */
int ink_advance(gunichar character, int column);
int ink_width(const char *text);

/* False under NO_COLOR. */
bool ink_is_wanted(void);
