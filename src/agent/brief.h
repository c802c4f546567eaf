/* What a run gave the agent, from /in/run.json. */
#pragma once
#include "base/file.h"
#include "base/json.h"

/* The strings and lists are lent by `run`. */
typedef struct {
	Fd root; /* the folder that holds in, desk, agent and out */
	json_t *run;
	const char *name, *instructions, *now, *api, *model;
	const char *memory, *message; /* may be NULL */
	/* Both are empty for tier read, whose drafts and edits the gate would reject. */
	const json_t *channels, *writes;
	json_t *mail; /* NULL unless the run answers one */
	const char *mail_path;
	json_t *row;	     /* NULL unless the run is for one row of a table */
	char *reply_address; /* NULL when there is no mail, or it has no usable address */
} Brief;

Brief *brief_load(const char *root, GError **error);
void brief_free(Brief *brief);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Brief, brief_free)

/* `path` is as the sandbox sees it: /in/history.json. */
json_t *brief_read_json(const Brief *brief, const char *path, GError **error);
/* A string of the mail, or "". */
const char *brief_mail_text(const Brief *brief, const char *key);
/* Whether there is a mail, a channel and an address, so that a reply can be drafted. */
bool brief_can_reply(const Brief *brief);
/* One of the brief's lists as "a, b". */
char *brief_join(const json_t *list);
