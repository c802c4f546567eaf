/* JSON over HTTP, page after page on one connection. No redirect is followed, and no error quotes
 * the server, which may repeat the secret. */
#include "base/secret.h"
#include "base/text.h"
#include "fetch/haul.h"
#include "fetch/paging.h"
#include "net/connection.h"
#include "source/table_limits.h"

#include <string.h>

enum {
	PAGE_SECONDS = 60,
	LINKS_LIMIT = 64 * KIB,
	TRIES = 3,
	LONGEST_WAIT = 30,
};

typedef struct {
	CURL *curl;
	GString *body, *links;
	char *last_items; /* a hash of the page before */
	bool is_too_large;
} Session;

static void session_clear(Session *session)
{
	curl_easy_cleanup(session->curl);
	g_string_free(session->body, true);
	g_string_free(session->links, true);
	g_free(session->last_items);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

static size_t on_body(char *bytes, size_t size, size_t count, void *data)
{
	Session *session = data;

	session->is_too_large = session->body->len + size * count > TABLE_BYTES;
	if (session->is_too_large)
		return 0;
	g_string_append_len(session->body, bytes, (gssize)(size * count));
	return size * count;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *data)
{
	GString *links = ((Session *)data)->links;
	g_autofree char *line = text_salvage(bytes, size * count);

	if (g_ascii_strncasecmp(line, "link:", strlen("link:")) == 0)
		g_string_append_printf(links, "%s,", g_strstrip(line + strlen("link:")));
	return links->len > LINKS_LIMIT ? 0 : size * count;
}

static CurlList *make_headers(const json_t *settings, const char *secret, GError **error)
{
	const char *name = json_get_text(settings, "token_header");

	if (secret && strpbrk(secret, "\r\n")) {
		error_set(error, ERROR_INVALID, "the secret %s must be one line",
			  json_get_text(settings, "token"));
		return NULL;
	}

	CurlList *headers = curl_slist_append(NULL, "Accept: application/json");
	g_autofree char *login = name ? g_strconcat(name, ": ", secret, NULL)
				      : g_strconcat("Authorization: Bearer ", secret, NULL);

	return secret ? curl_slist_append(headers, login) : headers;
}

static bool connect_session(Session *session, const json_t *settings, const CurlList *headers,
			    GError **error)
{
	static const char *const schemes[] = { "https", "http", NULL };
	CURL *curl = connection_new(json_get_text(settings, "url"), schemes,
				    json_get_text(settings, "ca"), error);

	if (!curl)
		return false;
	session->curl = curl;
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)PAGE_SECONDS);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "reeve");
	curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, session);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, session);
	return true;
}

static const char *cure(long status)
{
	if (status == 401 || status == 403)
		return "; check the secret that token: names, and token_header:";
	if (status == 429)
		return "; its rate limit is reached, so ask less often or for larger pages";
	return status / 100 == 3 ? "; redirects are not followed, so mend url:" : "";
}

static bool download(Session *session, const char *url, GError **error)
{
	g_autoptr(GError) local = NULL;

	curl_easy_setopt(session->curl, CURLOPT_URL, url);
	for (int tries = 1;; tries++) {
		curl_off_t wait = 0;
		long status = 0;

		g_string_truncate(session->body, 0);
		g_string_truncate(session->links, 0);
		if (!connection_perform(session->curl, &local))
			break;
		curl_easy_getinfo(session->curl, CURLINFO_RESPONSE_CODE, &status);
		curl_easy_getinfo(session->curl, CURLINFO_RETRY_AFTER, &wait);
		if (status == 200)
			return true;
		if ((status != 429 && status != 503) || wait <= 0 || wait > LONGEST_WAIT ||
		    tries == TRIES)
			return fail(error, ERROR_FAILED, "the server answered HTTP %ld%s", status,
				    cure(status));
		g_usleep((gulong)wait * G_USEC_PER_SEC);
	}
	if (!session->is_too_large)
		return fail_with(error, &local);
	file_refuse_size("the answer", TABLE_BYTES, error);
	return false;
}

/* A server that ignores the paging parameter gives the same items for ever. */
static bool take_items(Session *session, Haul *haul, const Document *body, const json_t *items,
		       GError **error)
{
	g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA1);
	g_autoptr(GString) line = g_string_new(NULL);

	json_each (item, items) {
		if (!json_is_object(item))
			return fail(error, ERROR_INVALID,
				    "item %zu is not an object; check items:", item_index + 1);
		document_write(g_string_truncate(line, 0), body, item);
		g_checksum_update(hash, (const guchar *)line->str, (gssize)line->len);
		haul_add(haul, line->str);
	}
	if (line->len && g_strcmp0(session->last_items, g_checksum_get_string(hash)) == 0)
		return fail(error, ERROR_INVALID, "it repeats the page before; check paging:");
	g_free(session->last_items);
	session->last_items = g_strdup(g_checksum_get_string(hash));
	return true;
}

/* Replaces *url with that of the next page, or NULL. */
static bool take_page(char **url, gint64 index, Session *session, Haul *haul, GError **error)
{
	const json_t *settings = haul->errand->settings;
	g_autofree char *current = g_steal_pointer(url);
	g_auto(Document) body = { 0 };

	if (!download(session, current, error))
		return false;

	const char *text = session->body->str;

	if (strlen(text) != session->body->len)
		return fail(error, ERROR_INVALID, "the answer is not UTF-8 text");
	text += g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;

	const json_t *items =
		document_parse(&body, text, 1, error)
			? document_items(&body, json_get_text(settings, "items"), error)
			: NULL;
	Page page = { .url = current,
		      .links = session->links->str,
		      .body = &body,
		      .items = json_array_size(items),
		      .index = index };

	return items && take_items(session, haul, &body, items, error) &&
	       (haul->is_truncated || paging_next(url, &page, settings, error));
}

static bool take_pages(Session *session, Haul *haul, GError **error)
{
	g_autofree char *url = paging_first(haul->errand->settings);
	g_autoptr(GError) local = NULL;

	for (gint64 index = 0; haul_wants(haul, url, &local); index++)
		if (!take_page(&url, index, session, haul, error))
			return fail_prefix(error, "page %d: ", (int)index + 1);
	return !local || fail_with(error, &local);
}

json_t *http_fetch(const Errand *errand, GError **error)
{
	const char *token = json_get_text(errand->settings, "token");
	g_autofree char *secret = token ? secret_read(token, error) : NULL;

	if (token && !secret)
		return NULL;

	g_autoptr(CurlList) headers =
		make_headers(errand->settings, secret ? g_strstrip(secret) : NULL, error);
	g_auto(Session) session = { .body = g_string_new(NULL), .links = g_string_new(NULL) };
	g_auto(Haul) haul = haul_begin(errand, secret);

	if (!headers || !connect_session(&session, errand->settings, headers, error) ||
	    !take_pages(&session, &haul, error))
		return NULL;
	return haul_end(&haul, error);
}
