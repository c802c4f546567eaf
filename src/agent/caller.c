#include "agent/caller.h"

#include "base/clock.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <string.h>
#include <time.h>

enum {
	TRIES = 4,
	FIRST_WAIT_MS = 500,
	LONGEST_WAIT_MS = MINUTE * 1000,
	/* The gateway and the run's own timeout give up long before. */
	ANSWER_SECONDS = HOUR,
};

typedef struct event_base EventBase;
typedef struct evhttp_connection HttpConnection;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventBase, event_base_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpConnection, evhttp_connection_free)

typedef struct {
	EventBase *base;
	int status; /* 0 when no answer came */
	json_t *body;
	char *should_retry;
	double wait_ms; /* what the server asked for, or negative */
} Answer;

static void answer_clear(Answer *answer)
{
	json_decref(answer->body);
	g_free(answer->should_retry);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

static double read_number(const char *text)
{
	char *end = NULL;
	double number = text && g_ascii_isdigit(*text) ? g_ascii_strtod(text, &end) : -1;

	return end && !*end ? number : -1;
}

static double asked_wait_ms(const struct evkeyvalq *headers)
{
	const char *after = evhttp_find_header(headers, "retry-after");
	double milliseconds = read_number(evhttp_find_header(headers, "retry-after-ms"));
	struct tm date = { 0 };

	if (milliseconds >= 0)
		return milliseconds;
	if (after && strptime(after, "%a, %d %b %Y %H:%M:%S GMT", &date))
		return (double)(timegm(&date) - clock_now()) * 1000;
	return read_number(after) * 1000;
}

static void on_answer(struct evhttp_request *request, void *context)
{
	Answer *answer = context;

	event_base_loopbreak(answer->base);
	if (!request)
		return;

	struct evbuffer *body = evhttp_request_get_input_buffer(request);
	const struct evkeyvalq *headers = evhttp_request_get_input_headers(request);

	answer->status = evhttp_request_get_response_code(request);
	answer->body = json_parse(evbuffer_pullup(body, -1), evbuffer_get_length(body),
				  "the answer", NULL);
	answer->should_retry = g_strdup(evhttp_find_header(headers, "x-should-retry"));
	answer->wait_ms = asked_wait_ms(headers);
}

static bool post(Answer *answer, GUri *gateway, const char *path, const char *body, GError **error)
{
	const char *host = g_uri_get_host(gateway);
	g_autoptr(EventBase) base = event_base_new();
	g_autoptr(HttpConnection) connection =
		base ? evhttp_connection_base_new(base, NULL, host, g_uri_get_port(gateway)) : NULL;

	if (!connection)
		return fail_errno(error, "prepare a call to the gateway");

	struct evhttp_request *request = evhttp_request_new(on_answer, answer);
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	answer->base = base;
	evhttp_connection_set_timeout(connection, ANSWER_SECONDS);
	evhttp_add_header(headers, "Host", host);
	evhttp_add_header(headers, "Content-Type", "application/json");
	evhttp_add_header(headers, "Connection", "close");
	evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body));
	if (evhttp_make_request(connection, request, EVHTTP_REQ_POST, path) == 0)
		event_base_dispatch(base);
	return answer->status ||
	       fail(error, ERROR_FAILED, "the model gateway at %s:%d did not answer", host,
		    g_uri_get_port(gateway));
}

static const char *cause_of(const Answer *answer)
{
	const json_t *problem = json_object_get(answer->body, "error");
	const char *const places[] = { json_get_text(problem, "message"),
				       json_string_value(problem),
				       json_get_text(answer->body, "message"),
				       json_get_text(answer->body, "detail") };

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
		if (places[i])
			return places[i];
	return answer->status == 413 ? "the conversation is too large" : "no cause was given";
}

/* Some servers report a failure with status 200. */
static bool is_success(const Answer *answer)
{
	const json_t *problem = json_object_get(answer->body, "error");

	return answer->status == 200 && answer->body && (!problem || json_is_null(problem));
}

/* Waits for the next try, or fails with the reason that there is none. */
static bool wait_to_retry(const Dialect *dialect, const Answer *answer, int tries, GError **error)
{
	bool is_retried = answer->should_retry ? g_str_equal(answer->should_retry, "true")
					       : dialect->is_retried(answer->status, answer->body);
	double wait_ms = answer->wait_ms >= 0
				 ? answer->wait_ms
				 : (double)clock_backoff(tries, FIRST_WAIT_MS, LONGEST_WAIT_MS);

	if (!is_retried)
		return fail(error, ERROR_FAILED, "the model call failed (status %d): %s",
			    answer->status, cause_of(answer));
	if (tries == TRIES)
		return fail(error, ERROR_FAILED, "the model call failed %d times (status %d): %s",
			    tries, answer->status, cause_of(answer));
	if (wait_ms > LONGEST_WAIT_MS)
		return fail(error, ERROR_FAILED,
			    "the model server asks for a wait of %.0f s (status %d): %s",
			    wait_ms / 1000, answer->status, cause_of(answer));
	g_usleep((gulong)(wait_ms * 1000));
	return true;
}

json_t *caller_ask(const Dialect *dialect, const json_t *request, GError **error)
{
	const char *url = g_getenv(dialect->url_variable);
	g_autoptr(GUri) gateway = url ? g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL) : NULL;

	if (!gateway || !g_str_equal(g_uri_get_scheme(gateway), "http") ||
	    g_uri_get_port(gateway) <= 0) {
		error_set(error, ERROR_USAGE,
			  "%s must hold the gateway's address, as http://127.0.0.1:PORT",
			  dialect->url_variable);
		return NULL;
	}

	g_autofree char *path =
		g_build_path("/", "/", g_uri_get_path(gateway), dialect->path, NULL);
	g_autofree char *body = json_line(request);

	for (int tries = 1;; tries++) {
		g_auto(Answer) answer = { 0 };

		if (!post(&answer, gateway, path, body, error))
			return NULL;
		if (is_success(&answer))
			return g_steal_pointer(&answer.body);
		if (!wait_to_retry(dialect, &answer, tries, error))
			return NULL;
	}
}
