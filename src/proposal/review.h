/* What merging a proposal would really do, judged as the rules stand now. */
#pragma once

#include "repo/tree.h"
#include "trust/snapshot.h"

typedef struct {
	git_oid tree; /* of the merge */
	GPtrArray *
		changes; /* of Change: against the trusted tip, or as proposed if it cannot merge */
	GError *obstacle; /* a conflict, or a change that the gate no longer admits; or NULL */
} Review;

bool review_make(Review *out, const Snapshot *snapshot, const json_t *proposal, GError **error);
void review_clear(Review *review);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Review, review_clear)

/* Remembers which commit the person saw, in this clone. */
bool review_note_shown(const Office *office, const json_t *proposal, GError **error);
/* Fails if they saw one, and the branch has moved since. */
bool review_check_shown(const Office *office, const json_t *proposal, GError **error);
void review_forget_shown(const Office *office, const json_t *proposal);

/* The commit that the agent made, or NULL. */
git_commit *review_agents_commit(git_repository *repo, const json_t *proposal);
/* What that commit quotes: the mail that it answers, or the run's report. */
char *review_grounds(git_repository *repo, const json_t *proposal);
/* Its trailers: the run, the rules and the model. */
char *review_origin(git_repository *repo, const json_t *proposal);
char *review_diff(git_repository *repo, const GPtrArray *changes, GError **error);
