/* A model server, as policies/models.yaml declares it. */
#pragma once
#include "office/catalog.h"

typedef struct {
	char *name;
	const char *api; /* "openai" or "anthropic" */
	char *url, *model;
	char *key; /* the name of a secret, or NULL */
} Model;

extern const CatalogKind model_kind;
