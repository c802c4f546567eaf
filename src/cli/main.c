/* reeve: the commands, the scheduler and the gate. It links no SMTP and reads no channel's secret.
 * Exit 0 for success, 1 for a refusal, a failed run or an open alarm, and 2 for wrong usage. */
#include "base/version.h"
#include "cli/remote.h"
#include "cli/usage.h"

#include <locale.h>
#include <signal.h>

static void close_database(Office *office)
{
	if (office)
		g_clear_pointer(&office->store, store_free);
}

static bool prepare(Call *call, const Command *command, GError **error)
{
	Needs needs = command->needs;

	if (needs == NEEDS_NOTHING)
		return true;
	call->office = office_open(call->folder, error);
	if (!call->office || (needs == NEEDS_HOST && !office_require_host(call->office, error)))
		return false;
	if (!command->is_offline)
		remote_catch_up(call->office);
	if (needs >= NEEDS_RULES)
		call->snapshot = snapshot_take(call->office, error);
	return needs < NEEDS_RULES || call->snapshot;
}

static bool dispatch(Call *call, char **words, GError **error)
{
	call->folder = g_get_current_dir();
	for (; words[0] && g_str_equal(words[0], "-C"); words += 2) {
		g_autofree char *base = g_steal_pointer(&call->folder);

		if (!words[1])
			return fail(error, ERROR_USAGE, "-C needs a folder");
		call->folder = g_canonicalize_filename(words[1], base);
	}
	if (words[0] && g_str_equal(words[0], "--version")) {
		print("reeve " VERSION "\n");
		return true;
	}

	bool wants_help = words[0] && g_strv_contains(WORDS("help", "--help", "-h"), words[0]);

	if (!words[0] || (wants_help && !words[1])) {
		usage_print_commands();
		call->status = wants_help ? 0 : 2;
		return true;
	}

	char *help[] = { words[1], "--help", NULL };
	const Command *command = usage_find(words[wants_help], error);

	return command && usage_parse(call, command, wants_help ? help : words, error) &&
	       prepare(call, command, error) && command->run(call, error);
}

static void ignore(int number G_GNUC_UNUSED)
{
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
	g_autoptr(GError) error = NULL;
	/* Left for the exit to free, which in a large office is much the faster. */
	static Call call;

	setlocale(LC_CTYPE, "");
	/* A handler, since an ignored signal would stay ignored in the programs that we start. */
	sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = ignore, .sa_flags = SA_RESTART },
		  NULL);
	signal(SIGCHLD, SIG_DFL);
	if (!dispatch(&call, argv + 1, &error)) {
		print_error("%s", error->message);
		call.status = error_is(error, ERROR_USAGE) ? 2 : MAX(call.status, 1);
	}
	close_database(call.office);
	close_database(call.outer_office);
	return print_finish(call.status);
}
