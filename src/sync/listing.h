/* Asks a remote over HTTP for its refs in one request, with `ls-refs` of git's protocol 2. Git
 * itself needs two, and four processes, to find that nothing has changed. */
#pragma once

#include "repo/login.h"

#define LISTING_TAGS "refs/tags/"

/* True only if the remote answered, and has just those of the wanted refs that were last fetched,
 * each with the same id. The first must exist; one that ends in a slash stands for all below it. */
bool listing_is_as_fetched(git_repository *mirror, const Login *way, const char *const *wanted);
