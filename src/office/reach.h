/* A component's blast radius: what it can do, once armed, with nobody looking. */
#pragma once

#include "office/component.h"

/* Whether its edits are pushed to `push:`, and not proposed. */
bool reach_pushes(const Component *component);

/* [{kind, text}], the gravest first. `kind` is secret, push or action. */
json_t *reach_list(const Component *component);

/* Orders components by that: a secret outweighs any push, and a push any number of actions. */
gint64 reach_weight(const Component *component);
