/* A Maildir as a source. Reeve only reads it: no message is moved or marked. */
#pragma once
#include "source/listing.h"

bool maildir_list(Listing *listing, GError **error);
/* Whether `mail` is still there. A mail program may have moved it since the listing: then all
 * the paths are brought up to date. */
bool maildir_follow(const Listing *listing, const Mail *mail);
/* Empty for a mail that is gone. */
GBytes *maildir_read(const Listing *listing, const Mail *mail, GError **error);
/* Fills in `arrived` and `size`. */
void maildir_date(GPtrArray *mails);
/* The folders that change when mail comes or goes. */
GPtrArray *maildir_folders(const Source *source);
