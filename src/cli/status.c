#include "cli/board.h"
#include "view/board.h"
#include "view/metrics.h"
#include "view/page.h"

/* An alarm is no failure here: `reeve status --html >new && mv new page` must go on. */
static bool print_document(const Call *call, const Overview *overview, GError **error)
{
	g_autoptr(json_t) board = board_describe(overview);
	g_autofree char *text =
		call->options.html ? page_format(overview, board, error) : metrics_format(board);

	if (text)
		print("%s", text);
	return text != NULL;
}

bool cmd_status(Call *call, GError **error)
{
	const Options *options = &call->options;
	/* Left to the exit, as the call is. */
	static Overview overview;

	if (options->json + options->html + options->prometheus > 1)
		return fail(error, ERROR_USAGE, "give only one of --json, --html and --prometheus");
	board_survey(&overview, call->office);
	if (options->html || options->prometheus)
		return print_document(call, &overview, error);
	board_print(call, &overview);
	return true;
}
