/* Starts reeve-gateway, the only way from a sandbox to a model. It alone reads the key (P3). */
#pragma once
#include "base/file.h"
#include "office/budget.h"
#include "office/model.h"

#include <sys/types.h>

typedef struct {
	pid_t pid;
	Fd errors;
} Gateway;

/* Serves `listener` and records each call in `transcript`. */
bool gateway_start(Gateway *out, const Model *model, Spend allowance, int listener, int transcript,
		   GError **error);
/* Fails, with its last words, if it had ended by itself. */
bool gateway_stop(Gateway *gateway, GError **error);
/* What a model's client finds in its environment: the gateway's address and a dummy key. */
void gateway_add_environment(GStrvBuilder *env, const Model *model);
/* What a transcript's calls cost. One that never ended counts as what was held for it. */
Spend gateway_spend(const char *transcript);
/* After gateway_stop: fails, with the cause, if the gateway stopped the run for its budget or its
 * number of calls. That outranks the program's exit status, whatever it is. */
bool gateway_verdict(const char *transcript, GError **error);
/* Fails if the run called its model and only ever got errors, which a program may hide. */
bool gateway_was_answered(const char *transcript, GError **error);
