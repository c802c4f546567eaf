/* The sender: takes flagged items from the trusted branch while it is armed. */
#pragma once
#include "trust/office.h"

#include <signal.h>

typedef struct {
	/* A person asked: wait for another sender, and try deferred items at once. */
	bool eager;
	const volatile sig_atomic_t *interrupted;
} SenderOptions;

/* *report lists what was tried and what is still unsent, as item_describe does, each with
 * "tried". It is set even when a switch stops the sender, which is an error if anything waits. */
bool sender_run(json_t **report, Office *office, const SenderOptions *options, GError **error);
