/* The plain webhook, and the verdict on any POST. */
#include "base/json.h"
#include "net/http.h"
#include "send/carrier.h"

#include <string.h>

typedef struct {
	const Parcel *parcel;
	bool was_kept;
} Departure;

static bool may_start(void *data)
{
	Departure *departure = data;

	departure->was_kept = !parcel_may_leave(departure->parcel);
	return !departure->was_kept;
}

/* A status counts as "not sent" only where HTTP says that the request was not acted on. A 500 or
 * a proxy's 504 can follow the act, and 302 and 303 are how some servers report it. */
static Delivery judge_status(long status)
{
	switch (status) {
	case 301: /* the URL or the token is wrong */
	case 307:
	case 308:
	case 401:
	case 403:
	case 404:
	case 405:
	case 407:
	case 410:
		return DELIVERY_DOWN;
	case 408: /* not now */
	case 425:
	case 429:
	case 503:
		return DELIVERY_DEFERRED;
	default:
		return status / 100 == 4 ? DELIVERY_REFUSED : DELIVERY_UNKNOWN;
	}
}

static Delivery judge_reply(const HttpReply *reply, GError **error)
{
	Delivery verdict = judge_status(reply->status);

	if (reply->status / 100 == 2) {
		g_autoptr(json_t) body =
			json_parse(reply->body, strlen(reply->body), "reply", NULL);

		if (!json_is_false(json_object_get(body, "ok")))
			return DELIVERY_SENT;
		verdict = DELIVERY_REFUSED;
	}
	return undelivered(verdict, error, "the server answered HTTP %ld%s%s%s", reply->status,
			   reply->status / 100 == 3 ? ", a redirect; use the final URL" : "",
			   *reply->body ? ": " : "", reply->body);
}

Delivery webhook_post(const Transport *transport, const Parcel *parcel, const Post *post,
		      GError **error)
{
	g_autofree char *type = g_strconcat("Content-Type: ", post->type, NULL);
	g_autofree char *bearer =
		post->bearer ? g_strconcat("Authorization: Bearer ", post->bearer, NULL) : NULL;
	const char *headers[4] = { type, bearer };
	Departure departure = { .parcel = parcel };
	const HttpRequest request = {
		.url = post->url,
		.ca = transport->channel->ca,
		.headers = headers,
		.body = post->body,
		.may_start = may_start,
		.data = &departure,
	};
	g_auto(HttpReply) reply = { 0 };
	g_autoptr(GError) problem = NULL;

	headers[bearer ? 2 : 1] = post->header;
	/* The body of a success may yet take it back; a refusal stands without one. */
	if (http_request(&reply, &request, &problem) || reply.status >= 300)
		return judge_reply(&reply, error);
	if (departure.was_kept)
		return parcel_kept(error);
	if (!reply.was_started)
		return undelivered(DELIVERY_DOWN, error, "%s", problem->message);
	return undelivered(DELIVERY_UNKNOWN, error,
			   "the server did not confirm the message, and may have it: %s",
			   problem->message);
}

Delivery webhook_deliver(Transport *transport, const Parcel *parcel, GError **error)
{
	const Message *message = parcel->message;
	g_auto(GStrv) to = message_recipients(message);
	g_autoptr(json_t) json = json_pack(
		"{ss ss so so sb}", "id", parcel->uid, "subject",
		message->subject ? message->subject : "", "text", json_text(message->text), "to",
		json_texts((const char *const *)to), "alarm", parcel->is_alarm);
	g_autofree char *body = json_line(json);
	g_autofree char *key = g_strconcat("Idempotency-Key: ", parcel->uid, NULL);
	const Post post = {
		.url = transport->channel->url,
		.type = "application/json",
		.body = body,
		.bearer = transport->secret,
		.header = key,
	};

	return webhook_post(transport, parcel, &post, error);
}
