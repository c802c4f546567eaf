/* What a mail's header says. */
#pragma once
#include "base/json.h"
#include "parse/mime.h"

/* An object with every field that comes from the header, each on one line. Sets *is_cut when
 * something is shortened or left out. */
json_t *parse_headers(GMimeMessage *message, bool *is_cut);
