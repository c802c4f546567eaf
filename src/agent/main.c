/* reeve-agent: the built-in model loop. It runs confined, and answers as any script does.
 * It trusts /in/run.json and /agent; not the mail, the other files or the model. */
#include "agent/converse.h"
#include "base/text.h"

#include <signal.h>
#include <stdio.h>

enum {
	CAUSE_LIMIT = 1000,
};

static bool run(int argc, char **argv, GError **error)
{
	bool has_root = argc == 3 && g_str_equal(argv[1], "--root");

	if (argc > 1 && !has_root)
		return fail(error, ERROR_USAGE, "usage: reeve-agent [--root DIR]");

	g_autoptr(Brief) brief = brief_load(has_root ? argv[2] : "/", error);
	g_autoptr(Work) work = brief ? work_new(brief) : NULL;

	return work && converse(work, error) && work_deliver(work, error);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	signal(SIGPIPE, SIG_IGN);
	if (run(argc, argv, &error))
		return 0;

	g_autofree char *cause = text_line(error->message, CAUSE_LIMIT);

	fprintf(stderr, "%s\n", cause);
	return 1;
}
