/* What the owner has been told: a JSON object in a file of its own. The file is padded and is
 * overwritten in place, so that it works on a full disk and without the database. If it is lost,
 * open alarms are told again. */
#pragma once

#include "base/file.h"
#include "base/json.h"
#include "trust/office.h"

/* The host's, or with `watching` the one that `reeve watch` keeps. */
char *casebook_path(const Office *office, bool watching);

/* Empty when there is none. */
json_t *casebook_read(const char *path);

/* Waits a few seconds for another holder, and then is ERROR_BUSY. */
Fd casebook_lock(const char *path, GError **error);
bool casebook_write(int lock, const json_t *book, GError **error);

/* Claims the file's room on the disk before it is needed. */
bool casebook_reserve(const Office *office, GError **error);
