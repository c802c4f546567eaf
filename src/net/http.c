#include "net/http.h"

#include "base/file.h"
#include "base/text.h"
#include "net/connection.h"

#include <string.h>

enum {
	REQUEST_SECONDS = 20,
	REPLY_LIMIT = 64 * KIB,
};

typedef struct {
	const HttpRequest *request;
	HttpReply *reply;
	GString *body;
} Exchange;

void http_reply_clear(HttpReply *reply)
{
	g_clear_pointer(&reply->body, g_free);
	g_clear_pointer(&reply->headers, json_decref);
}

/* A second call would be libcurl repeating the request. */
static int on_connected(void *data, char *peer G_GNUC_UNUSED, char *local G_GNUC_UNUSED,
			int peer_port G_GNUC_UNUSED, int local_port G_GNUC_UNUSED)
{
	const Exchange *exchange = data;
	const HttpRequest *request = exchange->request;

	if (exchange->reply->was_started ||
	    (request->may_start && !request->may_start(request->data)))
		return CURL_PREREQFUNC_ABORT;
	exchange->reply->was_started = true;
	return CURL_PREREQFUNC_OK;
}

/* Taking less than was offered ends the transfer. */
static size_t on_body(char *bytes, size_t size, size_t count, void *data)
{
	GString *body = ((Exchange *)data)->body;
	size_t limit = ((Exchange *)data)->request->reply_limit;
	size_t taken = MIN(size * count, (limit ? limit : REPLY_LIMIT) - body->len);

	g_string_append_len(body, bytes, (gssize)taken);
	return taken;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *data)
{
	g_autofree char *line = text_salvage(bytes, size * count);
	char *colon = strchr(line, ':');
	g_autofree char *name = colon ? g_ascii_strdown(line, colon - line) : NULL;

	if (name)
		json_set_text(((Exchange *)data)->reply->headers, name, g_strstrip(colon + 1));
	return size * count;
}

bool http_request(HttpReply *reply, const HttpRequest *request, GError **error)
{
	static const char *const schemes[] = { "https", "http", NULL };
	g_autoptr(CurlList) headers = curl_slist_append(NULL, "Expect:");
	g_autoptr(GString) body = g_string_new(NULL);
	g_autoptr(GError) problem = NULL;
	Exchange exchange = { .request = request, .reply = reply, .body = body };

	*reply = (HttpReply){ .headers = json_object() };
	for (const char *const *header = request->headers; header && *header; header++) {
		if (strpbrk(*header, "\r\n"))
			return fail(error, ERROR_INVALID, "the header %.*s must be one line",
				    (int)strcspn(*header, ":"), *header);
		headers = curl_slist_append(headers, *header);
	}

	/* A new handle has no old connection, on whose loss libcurl would POST again. */
	g_autoptr(CURL) curl = connection_new(request->url, schemes, request->ca, error);

	if (!curl)
		return false;
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, REQUEST_SECONDS + request->held_seconds);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "reeve");
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, on_connected);
	curl_easy_setopt(curl, CURLOPT_PREREQDATA, &exchange);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, &exchange);
	curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
	if (request->body)
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);

	bool is_answered = connection_perform(curl, &problem) ||
			   (!request->reply_limit && body->len == REPLY_LIMIT);

	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
	reply->body = text_salvage(body->str, body->len);
	if (!is_answered && request->reply_limit && body->len == request->reply_limit) {
		g_autofree char *limit = file_format_size(request->reply_limit);

		return fail(error, ERROR_FAILED, "the answer is larger than the limit of %s",
			    limit);
	}
	return is_answered || fail_with(error, &problem);
}

gint64 http_reply_date(const HttpReply *reply)
{
	const char *text = json_get_text(reply->headers, "date");

	return text ? MAX(curl_getdate(text, NULL), 0) : 0;
}

bool http_get(const char *url, GError **error)
{
	g_auto(HttpReply) reply = { 0 };

	return http_request(&reply, &(HttpRequest){ .url = url }, error) &&
	       (reply.status / 100 == 2 ||
		fail(error, ERROR_FAILED, "the server answered HTTP %ld", reply.status));
}
