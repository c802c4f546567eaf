/* No model may have untrusted input, sensitive data and a way out, all three (P4). The sides are
 * computed from the same Component that the sandbox is built from. */
#pragma once
#include "base/json.h"
#include "office/component.h"

/* {"untrusted": [why], "sensitive": [why], "outbound": [why]} */
json_t *triangle_sides(const Component *component, const Rules *rules);
/* Adds a problem for each power that a component of this kind may not have. */
void triangle_check(const Component *component, const Rules *rules, const Fields *fields);
