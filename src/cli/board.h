/* Printing an overview, for `status` and `watch`. */
#pragma once

#include "alarm/overview.h"
#include "cli/command.h"

/* Sets the exit status to 1 while an alarm is open. */
void board_print(Call *call, const Overview *overview);
