/* One connection to an IMAP server. libcurl connects, secures it and logs in. The commands are
 * ours, since its own fetch marks mail as read, and it loses the middle of long replies. */
#pragma once
#include "base/json.h"

typedef struct Session Session;

/* Logs in, as an imap source's settings say. */
Session *session_open(const json_t *settings, GError **error);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

/* An untagged reply, less its "* ". A section of a mail is cut out of `text`, so that nothing in it
 * can pass for the server's words. */
typedef struct {
	const char *text;
	const GString *section; /* NULL when it has none */
} Reply;

typedef void (*Listener)(const Reply *reply, void *data);

/* ERROR_INVALID means that the server said no, and that the session can go on. */
bool session_ask(Session *session, const char *command, Listener listener, void *data,
		 GError **error);

/* What follows the word `name` in a reply, or NULL. */
const char *reply_after(const Reply *reply, const char *name);
/* The same as a number, or 0. */
gint64 reply_number(const Reply *reply, const char *name);
