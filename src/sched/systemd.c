#include "sched/systemd.h"

#include "base/file.h"

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void systemd_notify(const char *state)
{
	const char *path = g_getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (!path || !*path || strlen(path) >= sizeof(address.sun_path))
		return;
	g_strlcpy(address.sun_path, path, sizeof(address.sun_path));
	if (*path == '@')
		address.sun_path[0] = '\0';

	g_auto(Fd) fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	sendto(fd, state, strlen(state), MSG_DONTWAIT, (struct sockaddr *)&address,
	       offsetof(struct sockaddr_un, sun_path) + strlen(path));
}

gint64 systemd_watchdog_period(void)
{
	const char *limit = g_getenv("WATCHDOG_USEC"), *pid = g_getenv("WATCHDOG_PID");

	if (!limit || (pid && g_ascii_strtoll(pid, NULL, 10) != getpid()))
		return 0;
	return MAX(g_ascii_strtoll(limit, NULL, 10) / 2, 0);
}
