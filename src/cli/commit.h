/* Committing to the trusted branch as the person who typed the command. */
#pragma once

#include "cli/command.h"
#include "repo/person.h"

/* The kind of proof that the next commit will be judged by. */
Approval commit_approval(const Call *call);

/* Takes the commit's tree, message and so on, and knows the rest: where it goes, and whether it
 * must be signed. `changes` are what it brings; it fails if one of them ends up held. */
bool commit_make(const Call *call, PersonCommit commit, const GPtrArray *changes, GError **error);

/* Adds to `changes` that `path` holds `text`, or with NULL that it is gone. */
bool commit_stage(GPtrArray *changes, const Call *call, const char *path, const char *text,
		  GError **error);

/* Commits these changes alone, whatever else the checkout holds. The text of -m becomes the
 * body. `trailer` may be NULL. */
bool commit_changes(const Call *call, const GPtrArray *changes, const char *subject,
		    const char *trailer, GError **error);

/* The two together, for one file. */
bool commit_file(const Call *call, const char *path, const char *text, const char *subject,
		 GError **error);
