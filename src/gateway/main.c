/* reeve-gateway: a run's only way to its model. It holds the key, outside the sandbox.
 * It trusts its arguments, and nothing that arrives on descriptor 3. */
#include "base/clock.h"
#include "base/secret.h"
#include "base/text.h"
#include "gateway/listener.h"

#include <signal.h>
#include <stdio.h>

enum {
	SOCKET = 3,
	MESSAGE_LIMIT = 1000,
};

typedef struct {
	char *api, *url, *model, *key_name;
	gint64 tokens;
	int timeout;
} Options;

static void options_clear(Options *options)
{
	g_free(options->api);
	g_free(options->url);
	g_free(options->model);
	g_free(options->key_name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* Strings are taken as file names, which GLib leaves alone whatever the locale. */
static bool parse_options(Options *options, int argc, char **argv, GError **error)
{
	const GOptionEntry entries[] = {
		{ "api", 0, 0, G_OPTION_ARG_FILENAME, &options->api, "openai or anthropic", "API" },
		{ "url", 0, 0, G_OPTION_ARG_FILENAME, &options->url, "the model server", "URL" },
		{ "model", 0, 0, G_OPTION_ARG_FILENAME, &options->model, "the one model", "NAME" },
		{ "key", 0, 0, G_OPTION_ARG_FILENAME, &options->key_name, "its key",
		  "SECRET_NAME" },
		{ "tokens", 0, 0, G_OPTION_ARG_INT64, &options->tokens, "the run's budget", "N" },
		{ "timeout", 0, 0, G_OPTION_ARG_INT, &options->timeout, "for one call", "SECONDS" },
		{ 0 },
	};
	g_autoptr(GOptionContext) context = g_option_context_new("- started by reeve for a run");

	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, error))
		return false;
	if (argc > 1 || !options->api || !options->url || !options->model || options->tokens < 0 ||
	    options->timeout < 1)
		return fail(error, ERROR_USAGE,
			    "usage: reeve-gateway --api openai|anthropic --url URL --model NAME "
			    "[--key SECRET_NAME] --tokens N [--timeout SECONDS]");
	return true;
}

static const Provider *find_provider(const char *name, GError **error)
{
	static const Provider *const providers[] = { &provider_openai, &provider_anthropic };

	for (size_t i = 0; i < G_N_ELEMENTS(providers); i++)
		if (g_str_equal(providers[i]->name, name))
			return providers[i];
	error_set(error, ERROR_INVALID, "unknown api \"%s\"; use openai or anthropic", name);
	return NULL;
}

static bool serve(const Options *options, GError **error)
{
	const Provider *provider = find_provider(options->api, error);
	g_autofree char *key = NULL;

	if (!provider)
		return false;
	if (options->key_name) {
		key = secret_read(options->key_name, error);
		if (!key)
			return false;
	}

	g_autoptr(Upstream) upstream =
		upstream_new(provider, options->url, key, options->timeout, error);
	Relay relay = { .provider = provider,
			.upstream = upstream,
			.model = options->model,
			.key = key,
			.budget = options->tokens };

	return upstream && listener_serve(SOCKET, &relay, error);
}

int main(int argc, char **argv)
{
	g_auto(Options) options = { .tokens = -1, .timeout = 10 * MINUTE };
	g_autoptr(GError) error = NULL;

	signal(SIGPIPE, SIG_IGN);
	if (parse_options(&options, argc, argv, &error) && serve(&options, &error))
		return 0;

	g_autofree char *line = text_line(error->message, MESSAGE_LIMIT);

	fprintf(stderr, "reeve-gateway: %s\n", line);
	return 1;
}
