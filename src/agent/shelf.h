/* The files that a model may see and change. Paths are as the sandbox sees them, and no link is
 * followed, so that nothing leads to /scratch. Errors are written for the model. */
#pragma once
#include "agent/brief.h"

/* The first `limit` regular files below a folder, in order. A missing folder has none. */
GPtrArray *shelf_walk(const Brief *brief, const char *folder, size_t limit, GError **error);
/* Whether /desk or /in holds anything that the prompt does not. */
bool shelf_has_files(const Brief *brief);

/* In these, a relative path is under /desk. A NULL `folder` is both /desk and /in. */
char *shelf_list(const Brief *brief, const char *folder, GError **error);
/* A page of a text file, from byte `offset`. `*next` is where the next starts, or 0. */
char *shelf_read(size_t *next, const Brief *brief, const char *path, gint64 offset, GError **error);
/* Returns the path that was written, from the office's top. */
char *shelf_write(const Brief *brief, const char *path, const char *text, GError **error);
