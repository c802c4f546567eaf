#include "serve/serve.h"

#include "base/file.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/resource.h>

enum {
	HEADERS_LIMIT = 32 * KIB,
	ACCEPT_PAUSE_US = 50 * 1000,
};

static void resume_accepting(int fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *acceptor)
{
	evconnlistener_enable(acceptor);
}

static void pause_accepting(Acceptor *acceptor, void *context G_GNUC_UNUSED)
{
	evconnlistener_disable(acceptor);
	event_base_once(evconnlistener_get_base(acceptor), -1, EV_TIMEOUT, resume_accepting,
			acceptor, &(struct timeval){ .tv_usec = ACCEPT_PAUSE_US });
}

static bool prepare_socket(const ServeSpec *spec, GError **error)
{
	struct rlimit limit = { spec->descriptors, spec->descriptors };
	int is_listening = 0;

	if (getsockopt(spec->socket, SOL_SOCKET, SO_ACCEPTCONN, &is_listening,
		       &(socklen_t){ sizeof(int) }) < 0 ||
	    !is_listening || evutil_make_socket_nonblocking(spec->socket) < 0)
		return fail(error, ERROR_USAGE, "descriptor %d must be a listening socket",
			    spec->socket);
	/* libevent has no limit on connections, and each may hold a whole body in memory. */
	return !spec->descriptors || setrlimit(RLIMIT_NOFILE, &limit) == 0 ||
	       fail_errno(error, "limit the number of connections");
}

static Acceptor *make_acceptor(EventBase *base, const ServeSpec *spec, GError **error)
{
	if (!prepare_socket(spec, error))
		return NULL;

	Acceptor *acceptor =
		base ? evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, spec->socket)
		     : NULL;

	if (acceptor)
		evconnlistener_set_error_cb(acceptor, pause_accepting);
	else
		error_set_errno(error, "serve on descriptor %d", spec->socket);
	return acceptor;
}

/* evhttp goes on reading while it waits to write, and would buffer without end. */
static struct bufferevent *bounded_connection(EventBase *base, void *body_limit)
{
	struct bufferevent *connection = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);

	bufferevent_setwatermark(connection, EV_READ, 0,
				 GPOINTER_TO_SIZE(body_limit) + HEADERS_LIMIT);
	return connection;
}

/* Else the end of an answer can wait 40 ms for an acknowledgement. It cannot be left to the
 * listener's own setting, since the run may connect before we have started. */
static void answer_promptly(HttpRequest *request, void *data)
{
	const ServeSpec *spec = data;
	struct bufferevent *connection =
		evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));

	setsockopt(bufferevent_getfd(connection), IPPROTO_TCP, TCP_NODELAY, &(int){ 1 },
		   sizeof(int));
	spec->on_request(request, spec->context);
}

HttpServer *serve_http(EventBase *base, const ServeSpec *spec, GError **error)
{
	g_autoptr(Acceptor) acceptor = make_acceptor(base, spec, error);

	if (!acceptor)
		return NULL;

	g_autoptr(HttpServer) server = evhttp_new(base);

	if (!server || !evhttp_bind_listener(server, g_steal_pointer(&acceptor))) {
		error_set_errno(error, "serve HTTP on descriptor %d", spec->socket);
		return NULL;
	}
	evhttp_set_bevcb(server, bounded_connection, GSIZE_TO_POINTER(spec->body_limit));
	evhttp_set_max_headers_size(server, HEADERS_LIMIT);
	evhttp_set_max_body_size(server, (ev_ssize_t)spec->body_limit);
	/* Or a client that is still sending sees a reset, and not the 413. */
	evhttp_set_flags(server, EVHTTP_SERVER_LINGERING_CLOSE);
	evhttp_set_gencb(server, answer_promptly, (void *)spec);
	return g_steal_pointer(&server);
}

bool serve_forever(EventBase *base, GError **error)
{
	event_base_dispatch(base);
	return event_base_got_break(base) ? false : fail_errno(error, "wait for connections");
}

bool serve_is_post(HttpRequest *request, const char *path)
{
	return evhttp_request_get_command(request) == EVHTTP_REQ_POST &&
	       g_strcmp0(evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)), path) == 0;
}

json_t *serve_read_json(HttpRequest *request, GError **error)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(request);

	return json_parse(evbuffer_pullup(body, -1), evbuffer_get_length(body), "the request",
			  error);
}

void serve_send_json(HttpRequest *request, int status, const json_t *body)
{
	g_autofree char *text = json_line(body);

	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
			  "application/json");
	/* evhttp would send it, and the client take it for the start of the next answer. */
	if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
		evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
	evhttp_send_reply(request, status, NULL, NULL);
}
