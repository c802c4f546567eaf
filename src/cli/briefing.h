/* What a person should know before they arm a component: its blast radius, and how its simulation
 * went. */
#pragma once

#include "cli/command.h"
#include "office/component.h"

void briefing_print(const Call *call, const Component *component);
