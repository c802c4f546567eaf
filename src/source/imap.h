/* A folder on an IMAP server as a source, through reeve-fetch. */
#pragma once
#include "source/listing.h"

bool imap_list(Listing *listing, const Scope *scope, GError **error);
/* Downloads each message to `spool`/<id>, or marks it as gone. */
bool imap_copy(const Listing *listing, const GPtrArray *wanted, const char *spool, GError **error);
