/* Runs a staged component in its sandbox, with a gateway if it has a model. */
#pragma once

#include "run/run.h"

/* Read only once nothing in the sandbox is alive. */
typedef struct {
	GTree *out;	  /* path under /out to GBytes */
	GPtrArray *edits; /* of Edit */
} Leavings;

void leavings_clear(Leavings *leavings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Leavings, leavings_clear)

/* ERROR_INVALID means that the run broke a rule. Any other error is in Reeve's own words. */
bool launch(Leavings *out, const Run *run, GError **error);
