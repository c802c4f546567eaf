#include "alarm/alarm.h"
#include "base/clock.h"
#include "base/process.h"
#include "cli/board.h"
#include "health/pulse.h"
#include "repo/login.h"

#include <unistd.h>

#define DEFAULT_WITHIN "1h"

/* A host that is gone may never answer, hence the limit. */
static bool fetch(const Office *office, GError **error)
{
	const char *const *argv = WORDS("timeout", "-v", "120", "git", "fetch", "-q", "origin",
					"+refs/heads/*:refs/remotes/origin/*");

	return login_reach(office->home, "origin", false, argv, error);
}

static bool tell_owner(const Call *call, const char *within, GError **error)
{
	g_autofree char *sender = process_sibling("reeve-send");
	const char *const *argv = WORDS(sender, "-C", call->folder, "--alarms", "--watch", within);
	pid_t pid;

	if (!process_spawn(&pid, &(Spawn){ .argv = argv }, error))
		return false;
	process_wait(pid);
	return true;
}

bool cmd_watch(Call *call, GError **error)
{
	const char *limit = call->options.within ? call->options.within : DEFAULT_WITHIN;
	g_auto(Overview) overview = { 0 };
	g_autoptr(GError) unreached = NULL;
	gint64 within;

	if (!clock_parse_duration(&within, limit, error))
		return fail_prefix(error, "--within: ");
	if (within < PULSE_TICK_IS_LATE)
		return fail(
			error, ERROR_INVALID,
			"--within must be at least %dm: an idle host writes to reeve/beats only "
			"every %dm",
			PULSE_TICK_IS_LATE / MINUTE, PULSE_PUBLISH_EVERY / MINUTE);
	call->office = office_open(call->folder, error);
	if (!call->office)
		return false;
	if (!call->office->host)
		fetch(call->office, &unreached);
	overview_watch(&overview, call->office, within);
	if (unreached)
		alarm_add(overview.alarms, ALARM_OFFICE, "unreachable", 0,
			  "git could not fetch: %s", unreached->message);
	/* Cron mails whatever is printed. */
	if (call->options.json || json_array_size(overview.alarms) || isatty(STDOUT_FILENO))
		board_print(call, &overview);
	return tell_owner(call, limit, error);
}
