/* An alarm: {component, kind, message, since, incident, count, retrying}. The message says what
 * stopped and what to do, and holds no text of a model's or a stranger's. */
#pragma once

#include "base/json.h"

/* In the place of a component's name. */
#define ALARM_OFFICE "office"

/* Returns the new alarm, which the list owns. `since` may be 0. */
json_t *alarm_add(json_t *alarms, const char *component, const char *kind, gint64 since,
		  const char *format, ...) G_GNUC_PRINTF(5, 6);

/* "auditor: failing since 2027-03-28 03:00 CEST: its last run ..." */
char *alarm_format(const json_t *alarm, GTimeZone *zone);

/* The public form: {component, kind, message, since}. */
json_t *alarms_describe(const json_t *alarms);
