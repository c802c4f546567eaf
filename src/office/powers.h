/* What a component can really do, in words, from the same data that builds its sandbox. */
#pragma once

#include "base/json.h"
#include "office/component.h"

/* [[heading, text], ...], such as ["reads", "data/board.csv"]. */
json_t *powers_list(const Component *component);

/* The same for people and for the office as a whole, as lines: "ada: may approve and arm". */
json_t *powers_of_office(const Rules *rules);
