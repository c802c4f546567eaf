/* What a Type=notify service tells systemd, as sd_notify(3) describes. Without systemd, nothing. */
#pragma once

#include <glib.h>

void systemd_notify(const char *state);

/* How often to send WATCHDOG=1, in microseconds; 0 for never. */
gint64 systemd_watchdog_period(void);
