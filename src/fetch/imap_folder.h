/* A folder on an IMAP server, open for reading alone. No command here can set a flag. */
#pragma once
#include "fetch/imap_session.h"

typedef struct {
	Session *session;
	gint64 count;
	char *validity; /* while it holds, so do the UIDs */
} Folder;

bool folder_open(Folder *out, const json_t *settings, GError **error);
void folder_clear(Folder *folder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folder, folder_clear)

/* The UIDs (of gint64) that an IMAP query finds, in rising order. */
GArray *folder_search(const Folder *folder, const char *query, GError **error);
/* A section of a mail, such as "TEXT", or "" for all of it. *out is NULL when the mail is gone.
 * ERROR_INVALID means that the server would not give it. */
bool folder_read(GBytes **out, const Folder *folder, gint64 uid, const char *section,
		 GError **error);
