/* Spreading many like jobs over threads. None outlives the call, so a fork may follow. */
#pragma once
#include <glib.h>

typedef void (*ParallelJob)(guint index, void *data);

/* Does jobs 0 to `count` - 1 on at most so many threads, of which the caller's is one. */
void parallel_each(guint count, guint threads, ParallelJob job, void *data);
/* For jobs that compute: how many threads they are worth, if one repays its start with `share`. */
guint parallel_threads_for(guint count, guint share);
