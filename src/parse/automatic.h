#pragma once
#include "parse/mime.h"

/* Whether a program sent this mail, so that a reply could start a loop (RFC 3834). */
bool parse_is_automatic(GMimeMessage *message);
