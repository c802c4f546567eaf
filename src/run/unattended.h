/* An armed component's own effects: actions, which reeve-send performs, and a push. */
#pragma once

#include "health/outcome.h"
#include "proposal/propose.h"
#include "run/run.h"

/* Each adds {id, state, title, new} to `effects`, and on failure may set *failure. ERROR_BUSY is a
 * cap. */
bool unattended_act(json_t *effects, Outcome *failure, const Run *run, const GPtrArray *findings,
		    GError **error);
bool unattended_push(json_t *effects, const Run *run, const Origin *origin, const Finding *finding,
		     GError **error);
