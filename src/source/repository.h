/* A git repository as a source. */
#pragma once

#include "office/source.h"
#include "trust/office.h"

/* Fetches it, and writes commits.json and branches.json into `folder`, with an empty `tree` beside
 * them. The files themselves are kept in repository_tree_path, to be mounted there. */
bool repository_stage(const Source *source, const Office *office, const char *folder,
		      GError **error);

/* The kept copy of its files for the run whose /in/<source> is `folder`. */
char *repository_tree_path(const char *folder);

/* Fetches it, and fails if it is dead. */
Office *repository_fetch(const Source *source, const Office *office, GError **error);
