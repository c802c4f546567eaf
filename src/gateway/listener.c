#include "gateway/listener.h"

#include "base/file.h"
#include "gateway/transcript.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/resource.h>

enum {
	BODY_LIMIT = 4 * MIB,
	HEADERS_LIMIT = 32 * KIB,
	DESCRIPTOR_LIMIT = 48,
	ACCEPT_PAUSE_US = 50 * 1000,
};

typedef struct event_base EventBase;
typedef struct evhttp HttpServer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventBase, event_base_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, evhttp_free)

typedef struct {
	EventBase *base;
	Relay *relay;
	Transcript *transcript;
	const char *path;
	GError **error;
} Listener;

static void send_answer(struct evhttp_request *request, const RelayCall *call)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	g_autofree char *body = json_line(call->response);
	const char *name;
	json_t *value;

	evhttp_add_header(headers, "Content-Type", "application/json");
	json_object_foreach (call->headers, name, value)
		evhttp_add_header(headers, name, json_string_value(value));
	evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body));
	evhttp_send_reply(request, call->status, NULL, NULL);
}

static void on_request(struct evhttp_request *request, void *context)
{
	Listener *listener = context;
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
	struct evbuffer *body = evhttp_request_get_input_buffer(request);
	g_auto(RelayCall) call = { 0 };

	if (listener->transcript->calls == TRANSCRIPT_CALLS) {
		relay_refuse(&call, 402, "this run has made the %d calls that a run may make",
			     TRANSCRIPT_CALLS);
		send_answer(request, &call);
		return;
	}
	if (evhttp_request_get_command(request) == EVHTTP_REQ_POST &&
	    g_strcmp0(path, listener->path) == 0)
		relay_forward(&call, listener->relay, evbuffer_pullup(body, -1),
			      evbuffer_get_length(body));
	else
		relay_refuse(&call, 404, "the gateway serves only POST %s", listener->path);

	/* No answer is given that is not on record. */
	if (transcript_add(listener->transcript, &call, listener->error))
		send_answer(request, &call);
	else
		event_base_loopbreak(listener->base);
}

/* evhttp goes on reading while it waits to write, and would buffer without end. */
static struct bufferevent *bounded_connection(EventBase *base, void *context G_GNUC_UNUSED)
{
	struct bufferevent *connection = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);

	bufferevent_setwatermark(connection, EV_READ, 0, BODY_LIMIT + HEADERS_LIMIT);
	return connection;
}

static void resume_accepting(int fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *acceptor)
{
	evconnlistener_enable(acceptor);
}

static void pause_accepting(struct evconnlistener *acceptor, void *context G_GNUC_UNUSED)
{
	evconnlistener_disable(acceptor);
	event_base_once(evconnlistener_get_base(acceptor), -1, EV_TIMEOUT, resume_accepting,
			acceptor, &(struct timeval){ .tv_usec = ACCEPT_PAUSE_US });
}

static bool prepare_socket(int socket, GError **error)
{
	int is_listening = 0;

	if (getsockopt(socket, SOL_SOCKET, SO_ACCEPTCONN, &is_listening,
		       &(socklen_t){ sizeof(int) }) < 0 ||
	    !is_listening ||
	    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) < 0 ||
	    evutil_make_socket_nonblocking(socket) < 0)
		return fail(error, ERROR_USAGE, "descriptor %d must be a listening TCP socket",
			    socket);
	/* evhttp has no limit on connections, and each may hold a whole body in memory. */
	return setrlimit(RLIMIT_NOFILE, &(struct rlimit){ DESCRIPTOR_LIMIT, DESCRIPTOR_LIMIT }) ==
		       0 ||
	       fail_errno(error, "limit the gateway's connections");
}

bool listener_serve(int socket, Relay *relay, GError **error)
{
	if (!prepare_socket(socket, error))
		return false;

	g_autofree char *path = g_strconcat("/v1", relay->provider->path, NULL);
	g_auto(Transcript) transcript = { 0 };
	g_autoptr(EventBase) base = event_base_new();
	g_autoptr(HttpServer) server = base ? evhttp_new(base) : NULL;
	struct evhttp_bound_socket *bound =
		server ? evhttp_accept_socket_with_handle(server, socket) : NULL;
	Listener listener = { .base = base,
			      .relay = relay,
			      .transcript = &transcript,
			      .path = path,
			      .error = error };

	if (!bound)
		return fail_errno(error, "serve on descriptor %d", socket);
	evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(bound), pause_accepting);
	evhttp_set_bevcb(server, bounded_connection, NULL);
	evhttp_set_max_headers_size(server, HEADERS_LIMIT);
	evhttp_set_max_body_size(server, BODY_LIMIT);
	/* Or a client that is still sending sees a reset, and not the 413. */
	evhttp_set_flags(server, EVHTTP_SERVER_LINGERING_CLOSE);
	evhttp_set_gencb(server, on_request, &listener);
	event_base_dispatch(base);
	return event_base_got_break(base) ? false : fail_errno(error, "wait for calls");
}
