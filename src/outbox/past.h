/* An item that was sent is history: today's rules no longer judge it. */
#pragma once
#include "trust/office.h"

/* Takes those of sent items out of `problems`. Where the ledger cannot be read, all stay. */
void past_excuse(GPtrArray *problems, Office *office);
