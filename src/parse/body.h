/* Sorts a mail's parts into its text and its attachments. */
#pragma once
#include "parse/attachments.h"

/* The text that a person would read. Sets *is_cut when some is left out, and fails only when an
 * attachment cannot be written. */
char *parse_body(GMimeMessage *message, Attachments *attachments, bool *is_cut, GError **error);
