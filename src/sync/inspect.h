/* What `reeve init` and `reeve doctor` ask of a forge. It needs no office. */
#pragma once

#include "base/json.h"

/* `wishes` is {link, people, approval, branch, sensitive}. Returns [{check, result, detail}], and
 * the check of the branch adds `exists`. */
json_t *inspect_forge(const json_t *wishes);
