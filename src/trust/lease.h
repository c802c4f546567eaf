/* With a remote, arming is a lease: it holds only while the remote has been read lately. The lease
 * is a file in the host's folder: {read, trouble, failing, misses, deposed}. */
#pragma once

#include "base/clock.h"
#include "trust/office.h"

enum {
	LEASE_POLL = 15,
	LEASE_LENGTH = 5 * MINUTE,
};

/* Empty when there is none. */
json_t *lease_read(const Host *host);

/* Always true in a local office, and in a clone. */
bool lease_check(const Office *office, GError **why);

/* Fails if another machine has taken over. */
bool lease_check_seated(const Host *host, GError **why);

/* `read` is when the fetch began. */
bool lease_renew(const Host *host, gint64 read, GError **error);
/* Ends it at once: another host has taken over. */
bool lease_depose(const Host *host, GError **error);
/* Records why a fetch failed, and counts it in `misses`. */
bool lease_note_miss(const Host *host, const char *trouble, GError **error);
/* Records why the last sync failed, or with NULL that it did not. */
bool lease_note_trouble(const Host *host, const char *trouble, GError **error);
