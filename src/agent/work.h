/* What a run has done so far. Nothing reaches /out until it has ended well. */
#pragma once
#include "agent/brief.h"

typedef struct {
	const Brief *brief;
	GPtrArray *drafts;  /* each one's whole file */
	GPtrArray *written; /* paths under /desk */
	char *conclusion;   /* set when the run is over: the report's first words */
	bool found_nothing;
} Work;

Work *work_new(const Brief *brief);
void work_free(Work *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Work, work_free)

/* Both take the string, and drop a repeat. */
void work_add_draft(Work *work, char *draft);
void work_add_written(Work *work, char *path);
/* Drafts the reply to the mail, which ends the run. */
bool work_reply(Work *work, const char *text, GError **error);

/* Writes /out, and the report on standard output. */
bool work_deliver(const Work *work, GError **error);
