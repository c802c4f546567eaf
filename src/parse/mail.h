/* One mail as JSON. docs/mail.md describes the fields and the limits. */
#pragma once
#include "base/file.h"
#include "base/json.h"

enum {
	MAIL_SIZE_LIMIT = 50 * MIB,
};

/* Once, before parse_mail. */
void parse_mail_init(void);
/* Takes `bytes`, and writes attachments to `folder` under the descriptor `out`.
 * ERROR_INVALID is the mail's fault; any other error means that writing failed. */
json_t *parse_mail(GBytes *bytes, int out, const char *folder, GError **error);
