/* Spreading a list of like jobs over threads. None outlives the call, so a fork may follow. */
#pragma once
#include <glib.h>

/* Calls `work` on each item, from at most `most` threads, of which the caller's is one. */
void parallel_each(const GPtrArray *items, guint most, GFunc work, void *data);
