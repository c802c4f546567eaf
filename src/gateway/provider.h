/* What differs between the model APIs, as far as the gateway cares. */
#pragma once
#include "gateway/shape.h"

typedef struct {
	const char *name;
	const char *path;	    /* the one path that is served, and called, after /v1 */
	bool adds_v1;		    /* a configured URL may leave /v1 out */
	const char *key_header;	    /* what stands before the key */
	const char *fixed_header;   /* or NULL */
	const Shape *request;	    /* everything that a request may hold */
	const char *input_usage[4]; /* the members of `usage` that add up to the input */
	const char *output_usage;
} Provider;

extern const Provider provider_openai, provider_anthropic;
