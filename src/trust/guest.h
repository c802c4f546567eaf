/* Another repository, a `git` source, opened as an Office of its own: with its mirror, its record
 * of proposals and its database. So branches and pull requests there work exactly as in the office.
 * Nothing in it is a rule. */
#pragma once

#include "office/source.h"
#include "trust/snapshot.h"

/* Hosts only. It fetches nothing. */
Office *guest_open(const Office *office, const Source *source, GError **error);

/* The repositories (of Office) in which something has been proposed. */
GPtrArray *guests_open_all(const Snapshot *snapshot, GError **error);

/* Its branch as last fetched, under the office's own rules, which it borrows. */
Snapshot *guest_snapshot(Office *guest, const Snapshot *snapshot, GError **error);

/* Removes the mirrors that were last fetched before `time`, but for those of `kept` (of Office). */
bool guests_expire(const Office *office, gint64 time, const GPtrArray *kept, GError **error);
