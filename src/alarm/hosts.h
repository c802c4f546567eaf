/* Alarms about the remote, and about the office's other hosts. */
#pragma once

#include "trust/snapshot.h"

void hosts_judge_remote(json_t *alarms, const Office *office);

/* Each host that runs something must have published its beats lately. `roster` is of Member. */
void hosts_judge_others(json_t *alarms, const Office *office, const GPtrArray *roster);
