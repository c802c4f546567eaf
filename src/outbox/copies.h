/* Copies of sent mail that have yet to reach the Sent folder. Filing one can fail, and sends
 * nothing. */
#pragma once

#include "store/store.h"

bool copies_add(Store *store, const char *id, const char *channel, GBytes *mail, GError **error);

/* [{id, channel, at, tried, cause}], oldest first. With `patient`, not those that have just failed.
 */
json_t *copies_list(Store *store, bool patient, GError **error);
char *copies_read(Store *store, const char *id, GError **error);

/* With `cause` it stays, to be tried again. */
bool copies_settle(Store *store, const char *id, const char *cause, GError **error);
