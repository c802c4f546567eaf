/* What to tell the owner now, given what the casebook says they know. One message an incident,
 * repeats with backoff, then an all-clear. Pure: the caller delivers, and stores the book. */
#pragma once

#include "alarm/overview.h"

typedef enum {
	NEWS_ALARMS,
	NEWS_CLEARED,
	NEWS_SWITCHES, /* changes of arming, and reminders of what stays stopped */
	NEWS_KINDS,
} NewsKind;

typedef struct {
	char *subject;
	GString *text; /* empty when there is no news */
	json_t *after; /* the members that the book takes once this is told */
} News;

/* Notes in the book when each alarm was first seen, which holds whether or not it is told. */
void news_open_incidents(json_t *book, const Overview *overview, gint64 now);
/* Has every open alarm told again, as when the route has changed. */
void news_forget_telling(json_t *book);

void news_gather(News *out, NewsKind kind, const json_t *book, const Overview *overview,
		 gint64 now);
void news_clear(News *news);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(News, news_clear)
