/* The connection to the provider. It is kept open between calls. */
#pragma once
#include "gateway/provider.h"

typedef struct Upstream Upstream;

typedef struct {
	bool was_sent;	 /* the provider may have the request, and may bill it */
	bool is_passing; /* after a failure: whether another try could go better */
	int status;	 /* after a failure: 502, or 504 for a timeout */
	GString *body;
	json_t *advice; /* the headers that say whether and when to retry */
} UpstreamAnswer;

void upstream_answer_clear(UpstreamAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UpstreamAnswer, upstream_answer_clear)

/* `url` is as in policies/models.yaml, `key` may be NULL, and `timeout` is seconds a call. */
Upstream *upstream_new(const Provider *provider, const char *url, const char *key, long timeout,
		       GError **error);
void upstream_free(Upstream *upstream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Upstream, upstream_free)

/* Sends the request at most once, and blocks. Fails unless a whole HTTP answer came. */
bool upstream_post(UpstreamAnswer *answer, Upstream *upstream, const char *body, GError **error);
