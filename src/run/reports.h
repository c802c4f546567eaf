/* The branch reeve/reports: each component's latest report as plain text, to read on a phone. */
#pragma once

#include "repo/repo.h"

bool reports_publish(git_repository *repo, const char *name, const char *report, GError **error);
