/* Serves a listening socket that a sandbox handed over. Whatever connects is not trusted. */
#pragma once
#include "base/json.h"

#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>

typedef struct event_base EventBase;
typedef struct evconnlistener Acceptor;
typedef struct evhttp HttpServer;
typedef struct evhttp_request HttpRequest;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventBase, event_base_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Acceptor, evconnlistener_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, evhttp_free)

typedef struct {
	int socket;
	/* This process, and its children, may hold so many; further connections wait. 0 leaves the
	 * limit as it is. */
	unsigned descriptors;
	size_t body_limit;				  /* more gets a 413 */
	void (*on_request)(HttpRequest *, void *context); /* it may answer later */
	void *context;
} ServeSpec;

/* Borrows `spec`. `base` is NULL if it could not be made, which is then the error. */
HttpServer *serve_http(EventBase *base, const ServeSpec *spec, GError **error);
/* Runs the loop, and returns only when it cannot go on. A callback that breaks the loop sets
 * *error first. */
bool serve_forever(EventBase *base, GError **error);

/* Whether the request is a POST to this path, whatever its query. */
bool serve_is_post(HttpRequest *request, const char *path);
json_t *serve_read_json(HttpRequest *request, GError **error);
void serve_send_json(HttpRequest *request, int status, const json_t *body);
