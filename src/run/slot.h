/* Taking a schedule's slot, so that it runs once. The caller holds the component's lock. */
#pragma once

#include "trust/office.h"

/* Sets *taken unless the slot has had its run. ERROR_BUSY while the remote cannot be asked. */
bool slot_take(bool *taken, Office *office, const char *name, gint64 slot, GError **error);

/* For a run that was told to stop before it had any effect. In a transaction. */
bool slot_give_back(Store *store, const char *name, json_t *pulse, gint64 slot, GError **error);
