#include "forge/api.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/secret.h"
#include "base/text.h"
#include "net/http.h"

#define WAIT_KEY "forge-wait"

enum {
	ANSWER_LIMIT = 32 * MIB,
	READ_TRIES = 3,
	RETRY_PAUSE_US = 500 * 1000,
	QUOTE_LIMIT = 300,
};

gint64 api_time(const json_t *object, const char *key)
{
	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
	const char *text = json_get_text(object, key);
	gint64 time;

	return text && clock_parse_time(&time, text, utc, NULL) ? time : 0;
}

static bool check_not_limited(Forge *forge, GError **error)
{
	g_autofree char *note = NULL;

	if (!store_get(&note, forge->store, WAIT_KEY, error))
		return false;

	gint64 left = note ? g_ascii_strtoll(note, NULL, 10) - clock_now() : 0;
	g_autofree char *wait = clock_format_duration(MAX(left, 0));

	return left <= 0 || left > HOUR ||
	       fail(error, ERROR_FAILED,
		    "the forge's rate limit is reached; it is left alone for %s", wait);
}

static gint64 header_number(const HttpReply *reply, const char *name)
{
	const char *text = json_get_text(reply->headers, name);

	return text ? g_ascii_strtoll(text, NULL, 10) : -1;
}

/* GitHub's order: retry-after, else the reset of a spent limit, else a minute. 0 for no limit. */
static gint64 time_to_wait(const HttpReply *reply)
{
	gint64 now = http_reply_date(reply) ? http_reply_date(reply) : clock_now();

	if (reply->status != 403 && reply->status != 429)
		return 0;
	if (header_number(reply, "retry-after") > 0)
		return header_number(reply, "retry-after");
	if (header_number(reply, "x-ratelimit-remaining") == 0)
		return MAX(header_number(reply, "x-ratelimit-reset") - now, 1);
	return reply->status == 429 || strstr(reply->body, "rate limit") ? MINUTE : 0;
}

static bool writes(const ApiCall *call)
{
	return call->body || (call->method && !g_str_equal(call->method, "GET"));
}

static bool request(HttpReply *reply, Forge *forge, const ApiCall *call, GError **error)
{
	g_autofree char *url = g_strconcat(forge->api, call->at_top ? "" : "/repos/",
					   call->at_top ? "" : json_get_text(forge->link, "repo"),
					   call->path, call->query ? "?" : NULL, call->query, NULL);
	g_autofree char *login =
		g_strjoin(" ", "Authorization:", forge->kind->scheme, forge->token, NULL);
	g_autofree char *condition = call->etag && *call->etag
					     ? g_strconcat("If-None-Match: ", *call->etag, NULL)
					     : NULL;
	g_autofree char *body = call->body ? json_line(call->body) : NULL;
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_addv(builder, (const char **)forge->kind->headers);
	g_strv_builder_add_many(builder, login, body ? "Content-Type: application/json" : condition,
				NULL);

	g_auto(GStrv) headers = g_strv_builder_end(builder);

	if (writes(call))
		g_usleep((gulong)MAX(
			forge->last_write + forge->kind->write_gap_us - g_get_monotonic_time(), 0));

	bool is_answered = http_request(reply,
					&(HttpRequest){ .url = url,
							.method = call->method,
							.headers = (const char **)headers,
							.body = body,
							.reply_limit = ANSWER_LIMIT },
					error);

	if (writes(call))
		forge->last_write = g_get_monotonic_time();
	return is_answered;
}

static bool request_with_retries(HttpReply *reply, Forge *forge, const ApiCall *call,
				 GError **error)
{
	for (int tries = 1; tries < READ_TRIES && !writes(call); tries++) {
		if (request(reply, forge, call, NULL) && reply->status < 500)
			return true;
		http_reply_clear(reply);
		g_usleep((gulong)tries * RETRY_PAUSE_US);
	}
	return request(reply, forge, call, error);
}

static const char *cure(long status)
{
	if (status == 401)
		return "; the token is wrong or has expired";
	if (status == 403 || status == 404)
		return "; check the forge's kind and the repository's name, and that the token may "
		       "do this";
	return status / 100 == 3 ? "; it has moved, so mend url: or repo:" : "";
}

static bool check_status(const HttpReply *reply, Forge *forge, GError **error)
{
	if (reply->status / 100 == 2)
		return true;

	gint64 wait = time_to_wait(reply);

	if (wait)
		return store_run(forge->store, error, "REPLACE INTO notes VALUES (?, ?)",
				 TEXT(WAIT_KEY), NUMBER(clock_now() + MIN(wait, HOUR))) &&
		       check_not_limited(forge, error) &&
		       fail(error, ERROR_FAILED, "the rate limit is reached");

	g_autoptr(json_t) answer = json_parse(reply->body, strlen(reply->body), "the answer", NULL);
	/* GitHub's own message is only "Validation Failed". */
	const json_t *detail = json_array_get(json_object_get(answer, "errors"), 0);
	const char *said =
		json_get_text(json_get_text(detail, "message") ? detail : answer, "message");
	g_autofree char *masked = secret_mask(said ? said : "no reason given", forge->token);
	g_autofree char *quote = text_line(masked, QUOTE_LIMIT);
	bool is_refusal = reply->status == 409 || reply->status == 412 || reply->status == 422;

	return fail(error,
		    reply->status == 404 ? ERROR_NOT_FOUND
		    : is_refusal	 ? ERROR_INVALID
					 : ERROR_FAILED,
		    "HTTP %ld: %s%s", reply->status, quote, cure(reply->status));
}

/* Only the query is taken, so that no answer can send the token to another address. */
static char *next_query(const HttpReply *reply)
{
	g_autoptr(GRegex) form = g_regex_new("<[^>?]*\\?([^>]*)> *; *rel=\"next\"", 0, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	const char *link = json_get_text(reply->headers, "link");

	return link && g_regex_match(form, link, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static json_t *read_answer(const HttpReply *reply, Forge *forge, const ApiCall *call,
			   GError **error)
{
	forge->date = http_reply_date(reply);
	if (reply->status == 304 && call->etag)
		return json_array();
	if (!check_status(reply, forge, error))
		return NULL;
	/* An empty list would pass for a true one, so only a write may go unanswered. */
	if (reply->status == 204 && writes(call))
		return call->is_list ? json_array() : json_object();

	g_autoptr(json_t) answer =
		json_parse(reply->body, strlen(reply->body), "the answer", error);

	if (answer && json_is_array(answer) != call->is_list) {
		error_set(error, ERROR_FAILED,
			  "the answer has the wrong shape; check url: and kind:");
		return NULL;
	}
	if (call->etag) {
		g_free(*call->etag);
		*call->etag = g_strdup(json_get_text(reply->headers, "etag"));
	}
	if (call->next)
		*call->next = next_query(reply);
	return g_steal_pointer(&answer);
}

json_t *api_call(Forge *forge, const ApiCall *call, GError **error)
{
	g_auto(HttpReply) reply = { 0 };

	if (!check_not_limited(forge, error))
		return NULL;

	json_t *answer = request_with_retries(&reply, forge, call, error)
				 ? read_answer(&reply, forge, call, error)
				 : NULL;

	if (!answer)
		g_prefix_error(error,
			       "the forge failed on %s %s: ", call->method ? call->method : "GET",
			       *call->path ? call->path : "the repository");
	return answer;
}
