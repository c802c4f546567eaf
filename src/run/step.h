/* The sandboxes of a run. This is the one place that says what each of them is given. */
#pragma once

#include "run/run.h"
#include "sandbox/sandbox.h"

typedef enum {
	STEP_SETUP, /* /desk, /agent and the network */
	STEP_MAIN,  /* all that the component has */
	STEP_CHECK, /* /desk and /agent */
} StepKind;

typedef struct {
	StepKind kind;
	const char *const *argv;
	bool is_reeves;
	const char *desk;    /* the folder to be /desk, or NULL for the usual one */
	const char *scratch; /* the folder to be /scratch, or NULL for memory */
	Prelude prelude;
	int report, log; /* as SandboxSpec has them */
} Step;

/* The run has been staged, and has its desk. */
Sandbox *step_start(const Run *run, const Step *step, GError **error);
