/* What a source holds at one moment, as far as it is known without reading each message. */
#pragma once
#include "base/file.h"
#include "base/json.h"

enum {
	MAIL_BYTES_LIMIT = 50 * MIB,
	MAIL_COUNT_LIMIT = 200000,
	MAIL_ID_DIGITS = 16,
};

/* A message. Under `each:`, a table's row takes the same road. */
typedef struct {
	char *id;	/* the same however a mail program moves or flags it */
	gint64 arrived; /* in a Maildir, 0 until maildir_date */
	gint64 size;
	bool is_gone; /* since it was listed */

	char *path;    /* in a Maildir */
	gint64 offset; /* in an mbox */
	gint64 uid;    /* on an IMAP server */
	json_t *row;   /* in a table */
} Mail;

/* An array that owns its Mail. */
GPtrArray *mails_new(void);
/* Takes `id`. */
Mail *mails_add(GPtrArray *mails, char *id);
/* Id to Mail, both borrowed. */
GHashTable *mails_by_id(const GPtrArray *mails);
/* The oldest first. */
void mails_sort(GPtrArray *mails);
/* Keeps the first of those that share an id. */
void mails_drop_copies(GPtrArray *mails);
/* Fails past MAIL_COUNT_LIMIT. */
bool mails_check_count(size_t count, GError **error);
