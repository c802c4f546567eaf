/* The accepted rules at one moment. Everything that decides anything reads from one of these, and
 * never from the work tree or a proposal. */
#pragma once
#include "office/rules.h"
#include "trust/office.h"

typedef struct {
	Office *office; /* borrowed */
	git_oid tip;
	gint64 committed; /* the tip's own time */
	/* The tip's files, with each held rule as it last stood proven. Held outbox items stay. */
	git_tree *tree;
	json_t *held; /* as proof_held gives it */
	Rules *rules;
	bool borrows_rules;
} Snapshot;

Snapshot *snapshot_take(Office *office, GError **error);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

/* Whether the trusted branch is still at this tip. An unreadable branch is not. */
bool snapshot_is_current(const Snapshot *snapshot);
