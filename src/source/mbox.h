/* An mbox file as a source. Reeve only reads it, and takes no lock that could hold up delivery. */
#pragma once
#include "source/listing.h"

/* Leaves out a last message that is still being written. */
bool mbox_list(Listing *listing, GError **error);
/* The message as it was delivered; empty if it is gone. If the file has changed since the
 * listing, all the offsets are brought up to date. */
GBytes *mbox_read(Listing *listing, const Mail *mail, GError **error);
