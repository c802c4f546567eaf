#include "gateway/relay.h"

#include "base/secret.h"
#include "base/text.h"

#include <string.h>

enum {
	QUOTE_LIMIT = 300,
	BYTES_A_TOKEN = 4,
	USAGE_LIMIT = 1000 * 1000 * 1000,
};

void relay_call_clear(RelayCall *call)
{
	json_decref(call->request);
	json_decref(call->response);
	json_decref(call->headers);
}

static json_t *error_body(const char *message)
{
	return json_pack("{ss s{ss so}}", "type", "error", "error", "type", "gateway_error",
			 "message", json_text(message));
}

void relay_refuse(RelayCall *call, int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	call->status = status;
	call->response = error_body(message);
	call->headers = json_pack("{ss}", "x-should-retry", "false");
}

/* Spares long texts the slower search for percent-encoded spellings. */
static bool may_hold(const char *text, const char *key)
{
	return strpbrk(text, "%+") || strstr(text, key);
}

/* It works on decoded strings, so that no JSON escape hides the key from it. */
static json_t *masked_copy(json_t *value, const char *key)
{
	const char *name;
	json_t *member, *copy;
	size_t i;

	if (json_is_string(value) && may_hold(json_string_value(value), key)) {
		g_autofree char *text = secret_mask(json_string_value(value), key);

		return json_string_nocheck(text);
	}
	if (json_is_array(value)) {
		copy = json_array();
		json_array_foreach (value, i, member)
			json_array_append_new(copy, masked_copy(member, key));
		return copy;
	}
	if (!json_is_object(value))
		return json_incref(value);
	copy = json_object();
	json_object_foreach (value, name, member) {
		g_autofree char *masked_name = secret_mask(name, key);

		json_object_set_new_nocheck(copy, masked_name, masked_copy(member, key));
	}
	return copy;
}

static void mask(json_t **value, const char *key)
{
	g_autoptr(json_t) plain = *value;

	*value = key ? masked_copy(plain, key) : json_incref(plain);
}

static bool screen(json_t *request, const Provider *provider, GError **error)
{
	if (!shape_check(request, provider->request, error))
		return fail_prefix(error, "the gateway passes only text, inline files and the "
					  "caller's own tools: ");

	const json_t *stream = json_object_get(request, "stream");
	const json_t *choices = json_object_get(request, "n");

	if (stream && !json_is_false(stream))
		return fail(error, ERROR_INVALID,
			    "the gateway does not stream; set stream to false");
	if (choices && json_integer_value(choices) != 1)
		return fail(error, ERROR_INVALID,
			    "the gateway allows one answer a call; leave n out");
	return true;
}

static gint64 counted(const json_t *usage, const char *name)
{
	gint64 tokens = json_get_int(usage, name);

	return CLAMP(tokens, 0, USAGE_LIMIT);
}

static gint64 estimated(size_t bytes)
{
	return (gint64)(bytes + BYTES_A_TOKEN - 1) / BYTES_A_TOKEN;
}

/* A server that reports no usage must not make its calls free. */
static void meter(RelayCall *call, const Provider *provider, size_t sent, size_t received)
{
	const json_t *usage = json_object_get(call->response, "usage");

	for (const char *const *name = provider->input_usage; *name; name++)
		call->input_tokens += counted(usage, *name);
	call->output_tokens = counted(usage, provider->output_usage);
	if (call->input_tokens + call->output_tokens == 0) {
		call->input_tokens = estimated(sent);
		call->output_tokens = estimated(received);
	}
}

/* The key is masked first, since the cut could leave half of it. */
static json_t *quote_page(const GString *body, const char *key)
{
	g_autofree char *text = text_salvage(body->str, body->len);
	g_autofree char *masked = secret_mask(text, key);
	g_autofree char *line = text_line(masked, QUOTE_LIMIT);
	g_autofree char *message = g_strconcat("the model server's answer is not a JSON object: ",
					       *line ? line : "it is empty", NULL);

	return error_body(message);
}

static void take_answer(RelayCall *call, const Relay *relay, const UpstreamAnswer *answer,
			size_t sent)
{
	if (answer->status / 100 == 3) {
		relay_refuse(
			call, 502,
			"the model server redirects (%d), and the key follows no redirect; put "
			"the final url in policies/models.yaml",
			answer->status);
		return;
	}

	bool is_success = answer->status / 100 == 2;

	call->status = is_success ? 200 : answer->status;
	call->headers = json_incref(answer->advice);
	call->response = json_parse(answer->body->str, answer->body->len, "the answer", NULL);
	if (is_success)
		meter(call, relay->provider, sent, answer->body->len);
	if (!json_is_object(call->response)) {
		json_decref(call->response);
		call->response = quote_page(answer->body, relay->key);
		call->status = is_success ? 502 : answer->status;
	}
}

static void call_provider(RelayCall *call, Relay *relay)
{
	g_autoptr(GError) error = NULL;
	g_auto(UpstreamAnswer) answer = { 0 };

	json_object_set_new(call->request, "model", json_text(relay->model));

	g_autofree char *body = json_line(call->request);

	if (upstream_post(&answer, relay->upstream, body, &error)) {
		take_answer(call, relay, &answer, strlen(body));
	} else {
		relay_refuse(call, answer.status, "%s", error->message);
		if (answer.is_passing)
			json_object_clear(call->headers);
		if (answer.was_sent)
			meter(call, relay->provider, strlen(body), answer.body->len);
	}
	relay->spent += call->input_tokens + call->output_tokens;
}

void relay_forward(RelayCall *call, Relay *relay, const void *body, size_t size)
{
	g_autoptr(GError) error = NULL;

	call->request = json_parse(body, size, "the request", &error);
	if (!call->request || !screen(call->request, relay->provider, &error))
		relay_refuse(call, 400, "%s", error->message);
	else if (relay->spent >= relay->budget)
		relay_refuse(call, 402,
			     "this run has spent its budget: %" G_GINT64_FORMAT
			     " of %" G_GINT64_FORMAT " tokens; give the agent a smaller job",
			     relay->spent, relay->budget);
	else
		call_provider(call, relay);
	mask(&call->request, relay->key);
	mask(&call->response, relay->key);
	mask(&call->headers, relay->key);
}
