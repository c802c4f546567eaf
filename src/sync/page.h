/* A pull request's title and body, to be judged on a phone. An agent's or a stranger's text is only
 * ever inside a fence: a rendered image or mention would be a way out. */
#pragma once

#include "trust/snapshot.h"

/* {title, body} */
json_t *page_compose(const Snapshot *snapshot, const json_t *proposal, GError **error);
