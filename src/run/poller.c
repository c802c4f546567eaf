#include "run/poller.h"

#include "base/process.h"
#include "trust/lease.h"
#include "trust/sync.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

void poller_tend(Poller *poller, const Office *office)
{
	if (!office->link || clock_steady_ms() < poller->next_ms ||
	    (poller->pid && waitpid(poller->pid, NULL, WNOHANG) == 0))
		return;

	g_autoptr(json_t) lease = lease_read(office->host);
	gint64 age = clock_now() - json_get_int(lease, "read");
	bool is_fresh = age >= 0 && age < LEASE_POLL;

	poller->pid = 0;
	poller->next_ms = clock_steady_ms() + (is_fresh ? LEASE_POLL - age : LEASE_POLL) * 1000;
	if (is_fresh)
		return;

	/* A failure is noted in the lease, which then runs out. */
	g_auto(Fd) nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	g_autofree char *program = process_sibling("reeve-sync");
	const char *const argv[] = { program, "-C", office_folder(office), SYNC_FETCH, NULL };

	process_spawn(&poller->pid, &(Spawn){ .argv = argv, .err = nowhere, .leads_group = true },
		      NULL);
}

void poller_stop(Poller *poller)
{
	if (!poller->pid)
		return;
	/* Not SIGKILL: git removes its lock files first. */
	kill(-poller->pid, SIGTERM);
	process_wait(poller->pid);
	poller->pid = 0;
}
