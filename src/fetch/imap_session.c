#include "fetch/imap_session.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/url.h"
#include "net/connection.h"
#include "office/field.h"
#include "source/mail.h"

#include <poll.h>

enum {
	LINE_LIMIT = 16 * MIB,
	/* With room for a server whose idea of a mail's size is a little off. */
	SECTION_LIMIT = MAIL_BYTES_LIMIT + 2 * MIB,
	QUOTE_LIMIT = 200,
	TOKEN_SECONDS = MINUTE,
};

struct Session {
	CURL *curl;
	char *secret;
	int seconds;
	unsigned tag;
	char buffer[64 * KIB];
	size_t start, end;
	char *farewell;
};

void session_free(Session *session)
{
	g_clear_pointer(&session->curl, curl_easy_cleanup);
	g_free(session->secret);
	g_free(session->farewell);
	g_free(session);
}

/* What a failing command prints may hold its own secrets, so none of it is kept. */
static char *run_token_command(const json_t *words, GError **error)
{
	g_autofree const char **argv = g_new0(const char *, json_array_size(words) + 1);

	json_each (word, words)
		argv[word_index] = json_string_value(word);

	g_autofree char *token = argv[0] ? process_capture(&(Spawn){ .argv = argv,
								     .folder = g_get_home_dir(),
								     .seconds = TOKEN_SECONDS },
							   NULL, NULL)
					 : NULL;

	if (token && *g_strstrip(token) && !strpbrk(token, " \t\r\n\001"))
		return g_steal_pointer(&token);
	error_set(error, ERROR_FAILED, "its token_command %s; run it by hand to see why",
		  token ? "must print the token alone, and did not" : "failed");
	return NULL;
}

static char *find_secret(const json_t *settings, GError **error)
{
	const char *name = json_get_text(settings, "password");

	if (!name)
		return run_token_command(json_object_get(settings, "token_command"), error);

	g_autofree char *password = secret_read(name, error);

	if (!password || !strpbrk(password, "\r\n"))
		return g_steal_pointer(&password);
	error_set(error, ERROR_FAILED, "the secret %s has several lines; set it again", name);
	return NULL;
}

static char *quote(const Session *session, const char *words)
{
	g_autofree char *masked = secret_mask(words, session->secret);

	return text_line(masked, QUOTE_LIMIT);
}

static bool log_in(Session *session, const json_t *settings, GError **error)
{
	CURL *curl = session->curl;
	g_autoptr(GError) local = NULL;

	curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)session->seconds);
	curl_easy_setopt(curl, CURLOPT_HTTPPROXYTUNNEL, 1L);
	if (json_get_text(settings, "ca") || !url_is_loopback(json_get_text(settings, "url")))
		curl_easy_setopt(curl, CURLOPT_USE_SSL, (long)CURLUSESSL_ALL);
	curl_easy_setopt(curl, CURLOPT_USERNAME, json_get_text(settings, "user"));
	if (json_get_text(settings, "password")) {
		curl_easy_setopt(curl, CURLOPT_PASSWORD, session->secret);
	} else {
		curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, session->secret);
		curl_easy_setopt(curl, CURLOPT_LOGIN_OPTIONS, "AUTH=XOAUTH2");
	}
	if (connection_perform(curl, &local))
		return true;

	g_autofree char *cause = quote(session, local->message);
	bool is_denied = strstr(cause, "denied") || strstr(cause, "Authentication");

	return fail(error, ERROR_FAILED, "cannot log in: %s%s", cause,
		    is_denied ? "; check the user, and the password or token" : "");
}

Session *session_open(const json_t *settings, GError **error)
{
	g_autoptr(Session) session = g_new0(Session, 1);

	session->seconds = (int)json_get_int(settings, "timeout");
	session->curl = connection_new(json_get_text(settings, "url"), WORDS("imaps", "imap"),
				       json_get_text(settings, "ca"), error);
	session->secret = session->curl ? find_secret(settings, error) : NULL;
	return session->secret && log_in(session, settings, error) ? g_steal_pointer(&session)
								   : NULL;
}

static bool await(const Session *session, short events, GError **error)
{
	curl_socket_t socket = CURL_SOCKET_BAD;

	curl_easy_getinfo(session->curl, CURLINFO_ACTIVESOCKET, &socket);
	return poll(&(struct pollfd){ .fd = socket, .events = events }, 1,
		    session->seconds * 1000) > 0 ||
	       fail(error, ERROR_FAILED,
		    "the server said nothing for %d s; if it is only slow, raise the source's "
		    "timeout:",
		    session->seconds);
}

static bool fail_lost(const Session *session, GError **error)
{
	return fail(error, ERROR_FAILED, "the server closed the connection%s%s",
		    session->farewell ? ": " : "", session->farewell ? session->farewell : "");
}

static bool send_all(const Session *session, const char *text, GError **error)
{
	while (*text) {
		size_t sent = 0;
		CURLcode result = curl_easy_send(session->curl, text, strlen(text), &sent);

		if (result != CURLE_OK && result != CURLE_AGAIN)
			return fail_lost(session, error);
		if (result == CURLE_AGAIN && !await(session, POLLOUT, error))
			return false;
		text += sent;
	}
	return true;
}

static bool fill(Session *session, GError **error)
{
	while (session->start == session->end) {
		size_t got = 0;
		CURLcode result = curl_easy_recv(session->curl, session->buffer,
						 sizeof(session->buffer), &got);

		if (result == CURLE_AGAIN && !await(session, POLLIN, error))
			return false;
		if (result != CURLE_AGAIN && (result != CURLE_OK || !got))
			return fail_lost(session, error);
		session->start = 0;
		session->end = got;
	}
	return true;
}

static void take(Session *session, GString *into, size_t size)
{
	g_string_append_len(into, session->buffer + session->start, (gssize)size);
	session->start += size;
}

static bool fail_too_long(GError **error)
{
	return fail(error, ERROR_FAILED, "the server's reply is longer than the limit");
}

/* Appends it, without its end. */
static bool read_line(Session *session, GString *text, GError **error)
{
	for (const char *stop = NULL; !stop;) {
		if (!fill(session, error))
			return false;

		const char *from = session->buffer + session->start;

		stop = memchr(from, '\n', session->end - session->start);
		take(session, text,
		     stop ? (size_t)(stop + 1 - from) : session->end - session->start);
		if (text->len > LINE_LIMIT)
			return fail_too_long(error);
	}
	g_string_truncate(text,
			  text->len - (text->len > 1 && text->str[text->len - 2] == '\r' ? 2 : 1));
	return true;
}

static bool is_fetch(const char *text)
{
	return g_str_has_prefix(text, "* ") &&
	       g_ascii_strncasecmp(text + 2 + strspn(text + 2, "0123456789"), " FETCH ", 7) == 0;
}

/* The size that a line's last word announces, as in {120}, or -1. That word is cut off. */
static gint64 cut_literal_size(GString *text)
{
	const char *brace = strrchr(text->str, '{');
	size_t digits = brace ? strspn(brace + 1, "0123456789") : 0;

	if (!digits || !g_str_equal(brace + 1 + digits, "}") || !g_str_has_prefix(text->str, "* "))
		return -1;

	gint64 size = g_ascii_strtoll(brace + 1, NULL, 10);

	g_string_truncate(text, (size_t)(brace - text->str));
	return size;
}

/* A short section may come as a quoted string instead of a literal. */
static bool cut_quoted_section(GString *text, GString *section)
{
	const char *bracket = strstr(text->str, "] \"");
	const char *at = bracket ? bracket + 3 : NULL;

	for (; at && *at && *at != '"'; at++) {
		at += *at == '\\' && at[1];
		g_string_append_c(section, *at);
	}
	if (at)
		g_string_erase(text, bracket + 3 - text->str, at - (bracket + 3));
	return at != NULL;
}

static bool read_reply(Session *session, GString *text, GString *section, bool *has_section,
		       GError **error)
{
	*has_section = false;
	g_string_truncate(text, 0);
	g_string_truncate(section, 0);
	if (!read_line(session, text, error))
		return false;
	for (gint64 size; (size = cut_literal_size(text)) >= 0;) {
		if (size > SECTION_LIMIT - (gint64)section->len)
			return fail_too_long(error);
		for (size_t goal = section->len + (size_t)size; section->len < goal;) {
			if (!fill(session, error))
				return false;
			take(session, section,
			     MIN(goal - section->len, session->end - session->start));
		}
		*has_section = true;
		if (!read_line(session, text, error))
			return false;
	}
	*has_section = is_fetch(text->str) && (*has_section || cut_quoted_section(text, section));
	return true;
}

bool session_ask(Session *session, const char *command, Listener listener, void *data,
		 GError **error)
{
	g_autofree char *tag = g_strdup_printf("r%u ", ++session->tag);
	g_autofree char *line = g_strconcat(tag, command, "\r\n", NULL);
	g_autoptr(GString) text = g_string_new(NULL), section = g_string_new(NULL);
	bool has_section;

	if (!send_all(session, line, error))
		return false;
	while (read_reply(session, text, section, &has_section, error)) {
		if (g_str_has_prefix(text->str, tag)) {
			g_autofree char *verdict = quote(session, text->str + strlen(tag));

			return g_ascii_strncasecmp(text->str + strlen(tag), "OK", 2) == 0 ||
			       fail(error, ERROR_INVALID, "the server said: %s", verdict);
		}
		if (g_ascii_strncasecmp(text->str, "* BYE ", 6) == 0 && !session->farewell)
			session->farewell = quote(session, text->str + 6);
		else if (listener && g_str_has_prefix(text->str, "* "))
			listener(&(Reply){ text->str + 2, has_section ? section : NULL }, data);
	}
	return false;
}

const char *reply_after(const Reply *reply, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = reply->text; (at = strcasestr(at, name)); at++)
		if ((at == reply->text || strchr(" ([", at[-1])) && at[length] == ' ')
			return at + length + 1;
	return NULL;
}

gint64 reply_number(const Reply *reply, const char *name)
{
	const char *text = reply_after(reply, name);

	return text && g_ascii_isdigit(*text) ? g_ascii_strtoll(text, NULL, 10) : 0;
}
