#include "gateway/upstream.h"

#include "base/file.h"
#include "base/url.h"

#include <curl/curl.h>
#include <string.h>

enum {
	ANSWER_LIMIT = 4 * MIB,
	ADVICE_LIMIT = 64,
	CONNECT_SECONDS = 15,
};

struct Upstream {
	CURL *curl;
	struct curl_slist *headers;
	long timeout;
	char problem[CURL_ERROR_SIZE];
};

static bool is_printable_ascii(const char *text)
{
	while (g_ascii_isprint(*text))
		text++;
	return !*text;
}

static size_t take_body(char *data, size_t size, size_t count, void *context)
{
	GString *body = ((UpstreamAnswer *)context)->body;

	if (body->len + size * count > ANSWER_LIMIT)
		return 0;
	g_string_append_len(body, data, (gssize)(size * count));
	return size * count;
}

static size_t take_header(char *data, size_t size, size_t count, void *context)
{
	static const char *const wanted[] = { "retry-after", "retry-after-ms", "x-should-retry",
					      NULL };
	g_autofree char *line = g_strndup(data, size * count);
	char *colon = strchr(line, ':');

	if (colon) {
		g_autofree char *name = g_ascii_strdown(line, colon - line);
		const char *value = g_strstrip(colon + 1);

		if (g_strv_contains(wanted, name) && is_printable_ascii(value) &&
		    strlen(value) <= ADVICE_LIMIT)
			json_object_set_new(((UpstreamAnswer *)context)->advice, name,
					    json_string(value));
	}
	return size * count;
}

/* curl sends a POST again when a kept connection dies before any answer. Refusing that second try,
 * rather than connecting anew for each call, saves a TLS handshake a call. */
static int allow_one_try(void *context, char *remote G_GNUC_UNUSED, char *local G_GNUC_UNUSED,
			 int remote_port G_GNUC_UNUSED, int local_port G_GNUC_UNUSED)
{
	UpstreamAnswer *answer = context;

	if (answer->was_sent)
		return CURL_PREREQFUNC_ABORT;
	answer->was_sent = true;
	return CURL_PREREQFUNC_OK;
}

static char *endpoint(const Provider *provider, const char *url)
{
	size_t end = strcspn(url, "?#");
	GString *base = g_string_new_len(url, (gssize)end);

	while (g_str_has_suffix(base->str, "/"))
		g_string_truncate(base, base->len - 1);
	if (provider->adds_v1 && !g_str_has_suffix(base->str, "/v1"))
		g_string_append(base, "/v1");
	g_string_append_printf(base, "%s%s", provider->path, url + end);
	return g_string_free(base, false);
}

static struct curl_slist *make_headers(const Provider *provider, const char *key)
{
	struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");

	headers = curl_slist_append(headers, "Accept: application/json");
	/* Or curl waits up to a second for leave to send a large body. */
	headers = curl_slist_append(headers, "Expect:");
	if (provider->fixed_header)
		headers = curl_slist_append(headers, provider->fixed_header);
	if (key) {
		g_autofree char *header = g_strconcat(provider->key_header, key, NULL);

		headers = curl_slist_append(headers, header);
	}
	return headers;
}

Upstream *upstream_new(const Provider *provider, const char *url, const char *key, long timeout,
		       GError **error)
{
	if (!url_check(url, (const char *[]){ "https", "http", NULL }, error))
		return NULL;
	if (key && (!*key || !is_printable_ascii(key))) {
		error_set(error, ERROR_INVALID,
			  "the model's key must be one line of ASCII; set it again with: "
			  "reeve secret set NAME");
		return NULL;
	}

	CURL *curl = curl_easy_init();

	if (!curl) {
		error_set(error, ERROR_FAILED, "cannot start libcurl");
		return NULL;
	}

	Upstream *upstream = g_new0(Upstream, 1);
	g_autofree char *target = endpoint(provider, url);

	upstream->curl = curl;
	upstream->headers = make_headers(provider, key);
	upstream->timeout = timeout;
	curl_easy_setopt(curl, CURLOPT_URL, target);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, upstream->headers);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "reeve");
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, timeout);
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, upstream->problem);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
	curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, allow_one_try);
	if (url_is_loopback(url))
		curl_easy_setopt(curl, CURLOPT_PROXY, "");
	return upstream;
}

void upstream_free(Upstream *upstream)
{
	curl_easy_cleanup(upstream->curl);
	curl_slist_free_all(upstream->headers);
	g_free(upstream);
}

void upstream_answer_clear(UpstreamAnswer *answer)
{
	if (answer->body)
		g_string_free(answer->body, true);
	json_decref(answer->advice);
}

static bool explain(UpstreamAnswer *answer, const Upstream *upstream, CURLcode code, GError **error)
{
	const char *cause = *upstream->problem ? upstream->problem : curl_easy_strerror(code);

	answer->status = code == CURLE_OPERATION_TIMEDOUT ? 504 : 502;
	if (code == CURLE_WRITE_ERROR)
		return fail(error, ERROR_FAILED, "the model server's answer is larger than %d MiB",
			    ANSWER_LIMIT / MIB);
	if (code == CURLE_OPERATION_TIMEDOUT && answer->was_sent)
		return fail(error, ERROR_FAILED, "the model server did not answer within %ld s",
			    upstream->timeout);
	answer->is_passing = code != CURLE_PEER_FAILED_VERIFICATION;
	if (code == CURLE_ABORTED_BY_CALLBACK)
		cause = "it closed the connection";
	if (answer->was_sent)
		return fail(error, ERROR_FAILED, "the model server did not answer: %s", cause);
	return fail(error, ERROR_FAILED,
		    "cannot reach the model server: %s; check that it runs, and its url in "
		    "policies/models.yaml",
		    cause);
}

bool upstream_post(UpstreamAnswer *answer, Upstream *upstream, const char *body, GError **error)
{
	CURL *curl = upstream->curl;
	long status = 0;

	*answer = (UpstreamAnswer){ .body = g_string_new(NULL), .advice = json_object() };
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, answer);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, answer);
	curl_easy_setopt(curl, CURLOPT_PREREQDATA, answer);

	CURLcode code = curl_easy_perform(curl);

	if (code != CURLE_OK)
		return explain(answer, upstream, code, error);
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	answer->status = (int)status;
	return true;
}
