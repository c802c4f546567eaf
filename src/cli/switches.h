/* What arm, disarm, pause and resume share. */
#pragma once

#include "cli/command.h"
#include "office/switch.h"

/* Fails, with the likely name, unless the first argument is a component, the sender or `whole`. */
bool switches_check_name(const Call *call, const char *whole, GError **error);

/* The text of a switch or a pause, from --until and -m. */
char *switches_text(const Call *call, GError **error);

/* Whether arm/`file` is on the trusted branch. */
bool switches_exists(const Call *call, const char *file);

/* In a clone, says that the host has yet to get the commit. */
void switches_remind_clone(const Call *call);
