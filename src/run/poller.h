/* Keeps the lease fresh during a run, so that a switch removed on the remote reaches the guard. The
 * fetch is a child that the guard never waits for. */
#pragma once

#include "trust/office.h"

typedef struct {
	pid_t pid;
	gint64 next_ms;
} Poller;

/* Starts a fetch when one is due, unless another process has just made one. */
void poller_tend(Poller *poller, const Office *office);
void poller_stop(Poller *poller);
