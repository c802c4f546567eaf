/* A parcel as a mail: 7-bit throughout, with no line longer than mail allows. */
#pragma once
#include "send/transport.h"

typedef enum {
	COMPOSE_FOR_SMTP, /* CRLF, and no Bcc */
	COMPOSE_FOR_FILE, /* LF, with Bcc */
} ComposeFor;

GBytes *compose_mail(const Parcel *parcel, const Address *from, ComposeFor use);
/* Text for a header, which every reader decodes to just this text: itself where that is safe,
 * else RFC 2047 words with a space between them. */
char *compose_header_text(const char *text);
