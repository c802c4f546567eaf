/* One look at a source of mail or of rows, whatever its kind. */
#pragma once
#include "office/source.h"
#include "source/mail.h"

#include <git2.h>

/* A Maildir needs none of this. */
typedef struct {
	const git_tree *office; /* the trusted commit's */
	const char *cache;	/* a private folder for this source */
	/* An IMAP server is asked only for the `newest` few, or else for what came `since`. */
	gint64 since, newest;
} Scope;

typedef struct {
	const Source *source;
	GPtrArray *mails;
	guint unlisted; /* outside the scope */
	bool truncated; /* a cap left rows out */
	char *version;	/* while it holds, so do the offsets or UIDs */
} Listing;

void listing_clear(Listing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

/* Fails when the source is dead: unreadable, or outside its `min_items` or `max_age`. */
bool listing_take(Listing *out, const Source *source, const Scope *scope, GError **error);
/* Fills in `arrived` and `size` for these of its mails, and sorts the oldest first. */
void listing_date(const Listing *listing, GPtrArray *mails);
/* Writes each message to `spool`/<id>, or marks it as gone. ERROR_INVALID is the fault of one
 * mail; with `left_out`, such mails are counted there instead. */
bool listing_copy(Listing *listing, const GPtrArray *wanted, guint *left_out, const char *spool,
		  GError **error);
