/* One model call from start to end: screen it, forward it, meter it, hide the key. */
#pragma once
#include "gateway/upstream.h"

typedef struct {
	const Provider *provider;
	Upstream *upstream;
	const char *model;
	const char *key; /* may be NULL */
	gint64 budget, spent;
} Relay;

/* Nothing in it holds the key. */
typedef struct {
	json_t *request; /* NULL when there was no JSON to record */
	int status;
	json_t *response;
	json_t *headers; /* for the client */
	gint64 input_tokens, output_tokens;
} RelayCall;

void relay_call_clear(RelayCall *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RelayCall, relay_call_clear)

/* Always ends in an answer: the provider's, or an error in the shape that both APIs use. */
void relay_forward(RelayCall *call, Relay *relay, const void *body, size_t size);
/* Answers with an error that clients do not retry. */
void relay_refuse(RelayCall *call, int status, const char *format, ...) G_GNUC_PRINTF(3, 4);
