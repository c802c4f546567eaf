/* Alarms for work that is stuck on its way out: items and proposals. */
#pragma once

#include "trust/snapshot.h"

/* `items` is of Item. */
void backlog_judge_items(json_t *alarms, const Snapshot *snapshot, const GPtrArray *items);
void backlog_judge_proposals(json_t *alarms, const json_t *open);
void backlog_judge_copies(json_t *alarms, Store *store);
