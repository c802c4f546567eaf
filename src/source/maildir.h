/* A Maildir as a source. Reeve only reads it: no message is moved or marked. */
#pragma once
#include "office/source.h"

typedef struct {
	char *id; /* the same however a mail program moves or flags the file */
	char *path;
	gint64 arrived; /* 0 until maildir_date */
} Mail;

/* Every message (of Mail). Fails when the source is dead: unreadable, or outside its `min_items`
 * or `max_age`. */
GPtrArray *maildir_list(const Source *source, GError **error);
/* Whether `mail`, one of `mails`, is still there. A mail program may have moved it since the
 * listing: then all their paths are brought up to date. */
bool maildir_follow(const Mail *mail, GPtrArray *mails, const Source *source);
/* Fills in `arrived`, and sorts the oldest first. */
void maildir_date(GPtrArray *mails);
/* The folders that change when mail comes or goes. */
GPtrArray *maildir_folders(const Source *source);
