/* Whether a component has gone quiet (P6). It has one alarm at most: the one nearest the cause. */
#pragma once

#include "health/roster.h"

/* Adds its alarm, if it has one, and returns its health in a word. */
const char *silence_judge(json_t *alarms, const Snapshot *snapshot, const Member *member);
