#include "health/outcome.h"

#include <glib.h>

const char *const outcome_names[] = {
	[OUTCOME_NOTHING] = "nothing",	   [OUTCOME_OK] = "ok",
	[OUTCOME_SIMULATED] = "simulated", [OUTCOME_BLIND] = "blind",
	[OUTCOME_FAILED] = "failed",	   [OUTCOME_TIMEOUT] = "timeout",
	[OUTCOME_REJECTED] = "rejected",   [OUTCOME_PAUSED] = "paused",
	[OUTCOME_DISARMED] = "disarmed",
};

Outcome outcome_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(outcome_names); i++)
		if (g_strcmp0(name, outcome_names[i]) == 0)
			return (Outcome)i;
	return OUTCOME_FAILED;
}

Outcome outcome_of_stop(Stop stop)
{
	return stop == STOP_PAUSED ? OUTCOME_PAUSED : OUTCOME_DISARMED;
}

bool outcome_is_success(Outcome outcome)
{
	return outcome <= OUTCOME_SIMULATED;
}

bool outcome_is_stop(Outcome outcome)
{
	return outcome >= OUTCOME_PAUSED;
}
