/* What a sandbox as a whole is using. Resource limits cannot say: they count one process at a
 * time, and do not bind root. Control groups are not open to most users. */
#pragma once
#include "sandbox/protocol.h"

#include <time.h>

typedef struct {
	long long memory, processes;
	long long disk_free; /* at the start */
	time_t started;
} Limits;

Limits usage_begin(long long memory, long long processes);
/* The limit that has been passed, or PID1_READY. */
Pid1Event usage_excess(const Limits *limits);
