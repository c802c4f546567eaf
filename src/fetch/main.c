/* reeve-fetch: the only program that reaches a source over the network, and the only one that reads
 * a source's secrets. It trusts the worker that runs it (source/fetcher.h), and no server. */
#include "base/file.h"
#include "base/text.h"
#include "fetch/kind.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
	ORDER_LIMIT = 16 * MIB,
};

static const struct {
	const char *name;
	json_t *(*fetch)(const Errand *errand, GError **error);
} kinds[] = {
	{ .name = "imap", .fetch = imap_fetch },
	{ .name = "http", .fetch = http_fetch },
	{ .name = "issues", .fetch = issues_fetch },
};

static json_t *fetch(const json_t *order, const char *cache, GError **error)
{
	const Errand errand = { .name = json_get_text(order, "name"),
				.settings = json_object_get(order, "settings"),
				.wishes = json_object_get(order, "wishes"),
				.cache = cache };

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (errand.name && errand.settings && json_says(order, "kind", kinds[i].name))
			return file_make_folder(cache, error) ? kinds[i].fetch(&errand, error)
							      : NULL;
	error_set(error, ERROR_USAGE, "the input needs a name, a known kind and settings");
	return NULL;
}

static bool run(int argc, char **argv, GError **error)
{
	if (argc != 2 || argv[1][0] == '-')
		return fail(error, ERROR_USAGE,
			    "reeve-fetch is run by reeve; to try the sources, run: reeve doctor");

	g_autoptr(GBytes) input = file_read_fd(STDIN_FILENO, "the input", ORDER_LIMIT, error);
	g_autoptr(json_t) order = input ? json_parse_bytes(input, "the input", error) : NULL;
	g_autoptr(json_t) answer = order ? fetch(order, argv[1], error) : NULL;
	g_autofree char *line = answer ? json_line(answer) : NULL;

	return line && file_write_fd(STDOUT_FILENO, line, strlen(line), "the answer", error);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	signal(SIGPIPE, SIG_IGN);
	if (run(argc, argv, &error))
		return 0;

	/* Without the program's name: its caller quotes this in its own message. */
	g_autofree char *message = text_printable(error->message);

	fprintf(stderr, "%s\n", message);
	return error_is(error, ERROR_USAGE) ? 2 : 1;
}
