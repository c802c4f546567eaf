/* A parsed schedule, private to cron.c, which reads it, and cron_slots.c, which follows it. */
#pragma once
#include "office/cron.h"

typedef enum {
	CRON_MINUTE,
	CRON_HOUR,
	CRON_DAY,
	CRON_MONTH,
	CRON_WEEKDAY,
	CRON_FIELDS,
} CronField;

struct Cron {
	/* Bit n is set when the field allows n. Sunday is always 7. */
	guint64 allowed[CRON_FIELDS];
	/* Either of the two day fields is enough. */
	bool is_either_day;
	/* A time of day, which comes once whatever the clocks do. */
	bool is_fixed_time;
};

static inline bool cron_allows(const Cron *cron, CronField field, unsigned value)
{
	return cron->allowed[field] >> value & 1;
}
