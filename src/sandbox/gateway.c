#include "sandbox/gateway.h"

#include "base/json.h"
#include "base/process.h"
#include "sandbox/sandbox.h"
#include "sandbox/tail.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define STOP_LINE "{\"stopped\":"

static void add_number(GStrvBuilder *command, const char *name, gint64 number)
{
	g_autofree char *option = g_strdup_printf("--%s=%" G_GINT64_FORMAT, name, number);

	g_strv_builder_add(command, option);
}

bool gateway_start(Gateway *out, const Model *model, Spend allowance, int listener, int transcript,
		   GError **error)
{
	g_autofree char *program = process_sibling("reeve-gateway");
	g_autoptr(GStrvBuilder) command = g_strv_builder_new();

	g_strv_builder_add_many(command, program, "--api", model->api, "--url", model->url,
				"--model", model->model, NULL);
	if (model->key)
		g_strv_builder_add_many(command, "--key", model->key, NULL);
	add_number(command, "tokens", allowance.tokens);
	add_number(command, "max-output", model->max_output);
	if (model->has_price) {
		add_number(command, "money", allowance.money);
		add_number(command, "input-price", model->price.input);
		add_number(command, "output-price", model->price.output);
		add_number(command, "cached-price", model->price.cached);
		add_number(command, "cache-write-price", model->price.cache_write);
	}

	g_auto(GStrv) argv = g_strv_builder_end(command);
	g_auto(Fd) errors = process_memory_file("", error);
	Spawn spawn = { .argv = (const char **)argv,
			.out = transcript,
			.err = errors,
			.extra = &listener,
			.extra_count = 1 };

	if (errors < 0 || !process_spawn(&out->pid, &spawn, error))
		return false;
	out->errors = g_steal_fd(&errors);
	return true;
}

bool gateway_stop(Gateway *gateway, GError **error)
{
	g_auto(Fd) errors = g_steal_fd(&gateway->errors);
	siginfo_t end = { 0 };

	waitid(P_PID, (id_t)gateway->pid, &end, WEXITED | WNOHANG | WNOWAIT);
	kill(gateway->pid, SIGKILL);

	int status = process_wait(gateway->pid);

	if (!end.si_pid && status == 128 + SIGKILL)
		return true;

	g_autofree char *words = tail_last_line(errors);

	return fail(error, ERROR_FAILED, "the gateway ended with status %d%s%s", status,
		    *words ? ": " : "", words);
}

void gateway_add_environment(GStrvBuilder *env, const Model *model)
{
	bool is_openai = g_str_equal(model->api, "openai");
	const char *maker = is_openai ? "OPENAI" : "ANTHROPIC";
	g_autofree char *url = sandbox_service_url(SERVICE_GATEWAY);
	g_autofree char *base = g_strconcat(maker, "_BASE_URL=", url, is_openai ? "/v1" : "", NULL);
	g_autofree char *key = g_strconcat(maker, "_API_KEY=added-by-the-gateway", NULL);

	g_strv_builder_add_many(env, base, key, NULL);
}

/* The next whole line that begins with `start`, parsed, or NULL at the end. */
static json_t *next_entry(const char **rest, const char *start)
{
	for (const char *line = *rest, *end; (end = strchr(line, '\n')); line = end + 1) {
		json_t *entry = g_str_has_prefix(line, start)
					? json_parse(line, (size_t)(end - line), "a call", NULL)
					: NULL;

		*rest = end + 1;
		if (entry)
			return entry;
	}
	return NULL;
}

/* A call's later line replaces its earlier one. */
Spend gateway_spend(const char *transcript)
{
	g_autoptr(GArray) calls = g_array_new(false, true, sizeof(Spend));
	Spend total = { 0 };

	for (json_t *entry; (entry = next_entry(&transcript, "")); json_decref(entry)) {
		const json_t *held = json_object_get(entry, "held");
		const json_t *use = held ? held : entry;
		guint number = (guint)json_get_int(entry, "call");

		g_array_set_size(calls, MAX(calls->len, number + 1));

		Spend *call = &g_array_index(calls, Spend, number);
		Spend now = { json_get_int(use, "input_tokens") +
				      json_get_int(use, "output_tokens"),
			      json_get_int(use, "cost") };

		total.tokens += now.tokens - call->tokens;
		total.money += now.money - call->money;
		if (held)
			*call = now;
	}
	return total;
}

bool gateway_verdict(const char *transcript, GError **error)
{
	g_autoptr(json_t) stop = next_entry(&transcript, STOP_LINE);

	return !stop || fail(error, ERROR_FAILED, "%s", json_get_text(stop, "stopped"));
}

bool gateway_was_answered(const char *transcript, GError **error)
{
	bool has_called = false;
	gint64 status = 0;

	for (json_t *entry; status / 100 != 2 && (entry = next_entry(&transcript, ""));
	     json_decref(entry)) {
		has_called = has_called || json_object_get(entry, "held");
		status = json_get_int(entry, "status") ? json_get_int(entry, "status") : status;
	}
	return !has_called || !status || status / 100 == 2 ||
	       fail(error, ERROR_FAILED, "no call to its model succeeded; the last got status %d",
		    (int)status);
}
