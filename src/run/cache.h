/* What a component keeps of its sources between runs, and when that expires. */
#pragma once

#include "office/component.h"
#include "trust/snapshot.h"

/* The private folder for one of its sources, under `home`. Asking for it counts as use. */
char *cache_folder(const char *home, const Source *source);
/* Removes what it keeps of sources that it no longer has. */
bool cache_drop_strays(const char *home, const Component *component, GError **error);
/* Once a day: removes the copies that a killed run left, and caches that have long been unused. */
bool cache_expire(const Snapshot *snapshot, GError **error);
