/* Old runs and transcripts leave the database, and its files too. */
#pragma once
#include "office/rules.h"
#include "store/store.h"

/* Does its work at most once a day, and when the times change. */
bool retention_apply(Store *store, const Rules *rules, GError **error);
