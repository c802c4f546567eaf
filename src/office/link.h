/* Where the trusted branch lives when it is not the office's own: `forge:` and `remote:`. A link is
 * JSON, so that a host can store it and compare it: {remote, kind, url, repo, token}. `remote`
 * names one of the checkout's remotes; the rest are there only with a forge. */
#pragma once

#include "base/json.h"
#include "office/field.h"

/* NULL when the office is local. */
json_t *link_parse(const Fields *office);

bool link_has_forge(const json_t *link);

/* The remote that a person's own git uses. */
const char *link_person_remote(const json_t *link);

/* The forge's address for git. */
char *link_git_url(const json_t *link);

/* Sets "url" and "repo" from a repository's web address, if it is one. */
bool link_split_address(json_t *link, const char *address);
/* Reads a forge's url, repo and token from the same map as its kind, which is under `kind_key`. */
void link_read_forge(json_t *link, const Fields *forge, const char *kind_key);
