/* What each UID of a folder stands for, kept between looks so that a header is downloaded once.
 * It holds hashes, times and sizes, and losing it costs only time. */
#pragma once
#include "fetch/imap_folder.h"
#include "fetch/kind.h"

/* [uid, id, arrived, size] for each of `uids` that is still there. The size is -1 for a mail that
 * the server would not describe. */
json_t *index_describe(const Folder *folder, const GArray *uids, const Errand *errand,
		       GError **error);
