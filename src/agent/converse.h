/* The loop: ask the model, run its calls, correct its slips, until the work has a conclusion. */
#pragma once
#include "agent/work.h"

bool converse(Work *work, GError **error);
