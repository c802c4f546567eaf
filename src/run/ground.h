/* The repository that a run works on: the office, or with `repo:` another. */
#pragma once

#include "office/component.h"
#include "trust/snapshot.h"

typedef struct {
	Office *office; /* where its changes go */
	Office *guest;	/* the same, owned, when that is another repository */
	git_oid base;	/* the commit that it sees */
	git_tree *tree;
	bool has_push_branch; /* `base` is the tip of `push:`, and not where that branch will begin
			       */
} Ground;

/* Fetches another repository. Failure means that the source is dead. */
Ground *ground_open(const Snapshot *snapshot, const Component *component, GError **error);
void ground_free(Ground *ground);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ground, ground_free)
