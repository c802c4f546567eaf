/* GMime, with scoped cleanup, and the decoding that it leaves to its callers. */
#pragma once
#include <gmime/gmime.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeMessage, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeParser, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeStream, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeContentType, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GMimeContentDisposition, g_object_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InternetAddressList, g_object_unref)

/* A header's value on one line and still encoded, for GMime's parsers. NULL gives "".
 * GMime 3.2.13 loses every encoded word after one that ends in base64 padding, and with them the
 * end of most long subjects that are not ASCII, so such words are given in the Q encoding. */
char *parse_encoded_value(GMimeHeader *header);
/* The same for the first header of this name. */
char *parse_encoded_header(GMimeObject *object, const char *name);

/* Without its transfer encoding. */
GBytes *parse_part_bytes(GMimePart *part);
/* UTF-8 with LF line ends, no NUL, and U+FFFD for what is not in `charset`, which may be NULL. */
char *parse_text(GBytes *bytes, const char *charset);
/* Joins the lines of format=flowed text (RFC 3676). */
char *parse_flowed(const char *text, bool deletes_space);
