/* The plain webhook, and the verdict on any POST. */
#include "base/clock.h"
#include "base/json.h"
#include "base/secret.h"
#include "net/http.h"
#include "office/action.h"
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

/* As the Standard Webhooks specification has it, so that its libraries can verify a request. */
static bool add_signature(GStrvBuilder *headers, const char *name, const char *id, const char *body,
			  GError **error)
{
	static const char prefix[] = "whsec_";
	g_autofree char *secret = secret_read(name, error);

	if (!secret)
		return false;
	/* GLib skips what is not base64, and would sign with the little that is left. */
	if (g_str_has_prefix(secret, prefix) &&
	    !g_regex_match_simple("^([A-Za-z0-9+/]{4})+([A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?$",
				  secret + strlen(prefix), 0, 0))
		return fail(error, ERROR_INVALID,
			    "the secret %s is not padded base64 after %s; set it again", name,
			    prefix);

	gsize size = strlen(secret);
	g_autofree guchar *key = g_str_has_prefix(secret, prefix)
					 ? g_base64_decode(secret + strlen(prefix), &size)
					 : g_memdup2(secret, size);
	g_autofree char *time = g_strdup_printf("%" G_GINT64_FORMAT, clock_now());
	g_autofree char *content = g_strjoin(".", id, time, body, NULL);
	g_autoptr(GHmac) mac = g_hmac_new(G_CHECKSUM_SHA256, key, size);
	guint8 digest[32];

	size = sizeof(digest);
	g_hmac_update(mac, (const guchar *)content, -1);
	g_hmac_get_digest(mac, digest, &size);

	g_autofree char *coded = g_base64_encode(digest, size);
	g_autofree char *lines = g_strdup_printf(
		"webhook-id: %s\nwebhook-timestamp: %s\nwebhook-signature: v1,%s", id, time, coded);
	g_auto(GStrv) three = g_strsplit(lines, "\n", -1);

	g_strv_builder_addv(headers, (const char **)three);
	return true;
}

Delivery webhook_post(const Transport *transport, const Parcel *parcel, const Post *post,
		      GError **error)
{
	g_autofree char *type = g_strconcat("Content-Type: ", post->type, NULL);
	g_autofree char *bearer =
		post->bearer ? g_strconcat("Authorization: Bearer ", post->bearer, NULL) : NULL;
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, type, bearer, NULL);
	g_strv_builder_add_many(builder, post->header, NULL);
	if (transport->channel->sign &&
	    !add_signature(builder, transport->channel->sign, parcel->uid, post->body, error))
		return DELIVERY_DOWN;

	g_auto(GStrv) headers = g_strv_builder_end(builder);
	Departure departure = { .parcel = parcel };
	const HttpRequest request = {
		.url = post->url,
		.ca = transport->channel->ca,
		.method = post->method,
		.headers = (const char **)headers,
		.body = post->body,
		.may_start = may_start,
		.data = &departure,
	};
	g_auto(HttpReply) reply = { 0 };
	g_autoptr(GError) problem = NULL;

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

char *webhook_action_body(const Parcel *parcel)
{
	g_autoptr(json_t) body = json_pack("{s:s, s:s, s:O, s:s?}", "id", parcel->uid, "action",
					   parcel->message->action, "params", parcel->params, "key",
					   parcel->message->key);

	return json_line(body);
}

/* The channel's own query stays at the end. */
static char *join_url(const char *base, const char *path)
{
	g_auto(GStrv) parts = g_strsplit(base, "?", 2);
	const char *mark = strchr(path, '?') ? "&" : "?";

	return g_strconcat(parts[0], path + (*path && g_str_has_suffix(parts[0], "/")),
			   parts[1] ? mark : NULL, parts[1], NULL);
}

static Delivery deliver_action(Transport *transport, const Parcel *parcel, GError **error)
{
	const json_t *action =
		json_object_get(transport->channel->actions, parcel->message->action);
	const json_t *template = json_object_get(action, "body");
	const char *base = transport->channel->url, *written = json_get_text(action, "path");
	g_autofree char *path = action_fill(written ? written : "", parcel->params, true);
	g_autofree char *url = join_url(base, path);
	g_autoptr(json_t) filled = template ? action_fill_json(template, parcel->params) : NULL;
	g_autofree char *body = filled ? json_line(filled) : webhook_action_body(parcel);
	g_autofree char *key = g_strconcat("Idempotency-Key: ", parcel->uid, NULL);
	const Post post = { .url = url,
			    .method = json_get_text(action, "method"),
			    .type = "application/json",
			    .body = body,
			    .bearer = transport->secret,
			    .header = key };

	return webhook_post(transport, parcel, &post, error);
}

Delivery webhook_deliver(Transport *transport, const Parcel *parcel, GError **error)
{
	if (parcel->params)
		return deliver_action(transport, parcel, error);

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
