/* How a mail is known where its place can change: in an mbox, and on an IMAP server. This reads
 * strangers' bytes unconfined, so it only splits lines, and decodes nothing. */
#pragma once
#include "base/error.h"

/* What identity_begin reads. No mail program rewrites these. */
#define IDENTITY_FIELDS "MESSAGE-ID DATE FROM TO SUBJECT"

/* The first field of that name, without its white space when `squeezed`; NULL if there is none. */
char *identity_field(const char *header, const char *name, bool squeezed);
/* A time as mail, an mbox or IMAP writes it, or 0. Without an offset it is local. */
gint64 identity_time(const char *text);

/* *needs_body says that the header has no Message-ID, and so cannot tell two mails apart. */
GChecksum *identity_begin(bool *needs_body, const char *source, const char *header);
void identity_add_body(GChecksum *identity, const char *bytes, size_t size);
char *identity_finish(GChecksum *identity);
