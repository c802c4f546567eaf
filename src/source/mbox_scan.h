/* Finds the messages in an mbox, in one pass and in little memory. */
#pragma once
#include "source/mail.h"

#include <stdio.h>

/* Adds them to `mails`. One that tells no time gets `otherwise`. With `without_last`, the file's
 * last message is left out. */
bool mbox_scan(GPtrArray *mails, FILE *file, const char *source, gint64 otherwise,
	       bool without_last, GError **error);
