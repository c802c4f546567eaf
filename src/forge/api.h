/* Between forge.c and the code for each kind of forge. */
#pragma once

#include "forge/forge.h"

typedef struct {
	char *(*api_url)(const char *url);
	const char *scheme; /* of the Authorization header */
	const char *const *headers;
	const char *page_size; /* the name of that parameter */
	const char *latest_first;
	const char *branch_key; /* where in a pull request's `head` its branch stays */
	gint64 write_gap_us;
	json_t *(*list_updates)(Forge *forge, const char *branch, char **page, GError **error);
	/* Sets "of_organisation". Fails when the token lacks a right that only a refusal would
	 * need. */
	bool (*examine_repository)(json_t *facts, Forge *forge, const json_t *answer,
				   GError **error);
	json_t *(*describe_branch)(const json_t *answer);
} ForgeKind;

extern const ForgeKind github_kind, gitea_kind;

struct Forge {
	const ForgeKind *kind;
	const json_t *link;
	Store *store;
	char *api, *token;
	gint64 last_write;
	gint64 date; /* of the last answer, or 0 */
};

typedef struct {
	const char *method; /* NULL for GET */
	const char *path;   /* under the repository, or with `at_top` under the API */
	bool at_top;
	const char *query;
	const json_t *body;
	char **etag; /* in and out; an unchanged answer is an empty array */
	char **next; /* out: the query of the next page, or NULL */
	bool is_list;
} ApiCall;

/* 404 is ERROR_NOT_FOUND, and a refusal of the request itself ERROR_INVALID. */
json_t *api_call(Forge *forge, const ApiCall *call, GError **error);

/* An ISO 8601 member, or 0. */
gint64 api_time(const json_t *object, const char *key);
