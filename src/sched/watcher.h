/* Notices, through inotify, a change to any of a plan's files and folders. */
#pragma once

#include "sched/plan.h"

typedef struct Watcher Watcher;

Watcher *watcher_open(GError **error);
void watcher_free(Watcher *watcher);
int watcher_fd(const Watcher *watcher);

/* Watches these and no others. True when one is new, so that a change may have been missed. */
bool watcher_follow(Watcher *watcher, const Plan *plan);

/* Reads what has happened, and says whether any of it matters. */
bool watcher_drain(Watcher *watcher);
