/* The commits of `reeve accept` and `reeve retire`, where approval needs proof. */
#pragma once

#include "trust/trial.h"

/* The value of the commit's order, if the commit is that order and nothing else. Words in a longer
 * message could be anyone's: a squash quotes them, and a rebase signs them. */
char *order_read(const Trial *trial, git_commit *commit, const char *trailer);

/* Carries out the commit's order, if it is one and the right owner gave it. */
bool order_obey(const Trial *trial, git_commit *commit, GError **error);
