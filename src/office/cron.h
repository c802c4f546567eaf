/* Schedules, as crontab(5) writes them. */
#pragma once
#include "base/error.h"

typedef struct Cron Cron;

/* Five fields, or @daily and its kin. A schedule that can never fire is refused. */
Cron *cron_parse(const char *text, GError **error);
void cron_free(Cron *cron);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cron, cron_free)

/* The first slot after `time`, or 0 when the calendar ends first. */
gint64 cron_next(const Cron *cron, GTimeZone *zone, gint64 time);
/* The last slot in (after, until], or 0. Its cost does not grow with the number of slots. */
gint64 cron_last(const Cron *cron, GTimeZone *zone, gint64 after, gint64 until);
