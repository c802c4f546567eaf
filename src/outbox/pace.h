/* How much has left lately: for a channel's `rate`, and a component's `max_effects`. */
#pragma once

#include "office/component.h"
#include "store/store.h"

/* Either may be NULL. Call it before the effect, so that a crash counts too. */
bool pace_note(Store *store, const Component *component, const Channel *channel, GError **error);

/* How many more the channel may carry now, and when that next grows. */
bool pace_room(gint64 *room, gint64 *next, Store *store, const Channel *channel, GError **error);

/* ERROR_BUSY when the component has had its unattended effects for this hour. */
bool pace_check_cap(Store *store, const Component *component, GError **error);

/* When the channel's rate last made room for one more, or 0. */
bool pace_freed(gint64 *out, Store *store, const Channel *channel, GError **error);
