/* How a run ends. */
#pragma once
#include "trust/arming.h"

/* The best first: a job of several runs takes the outcome that comes last here. */
typedef enum {
	OUTCOME_NOTHING,
	OUTCOME_OK,
	OUTCOME_SIMULATED,
	OUTCOME_BLIND,
	OUTCOME_FAILED,
	OUTCOME_TIMEOUT,
	OUTCOME_REJECTED,
	OUTCOME_PAUSED,
	OUTCOME_DISARMED,
} Outcome;

extern const char *const outcome_names[];

/* OUTCOME_FAILED for a name that is not one. */
Outcome outcome_named(const char *name);
Outcome outcome_of_stop(Stop stop);

bool outcome_is_success(Outcome outcome);
/* A person stopped it, which says nothing about its health. */
bool outcome_is_stop(Outcome outcome);
