/* The part of `reeve init` that --forge adds. */
#pragma once

#include "cli/command.h"

/* Asks the forge about the token and the repository, before anything is made. *out is {login,
 * rules, git}: the owner's login, the lines for office.yaml and git's URL; or NULL without --forge.
 */
bool init_forge_prepare(json_t **out, const Options *options, const char *folder, GError **error);

/* As the person: the forge must see that an owner began the branch. */
bool init_forge_push(const json_t *forge, const char *folder, GError **error);
