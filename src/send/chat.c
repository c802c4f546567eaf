/* ntfy, Slack and Telegram. Each is told to show the text as it is, and to fetch none of its links.
 */
#include "base/json.h"
#include "base/url.h"
#include "send/carrier.h"
#include "send/compose.h"

#include <string.h>

#define CUT_MARK "\n[cut]"

typedef struct {
	const char *what;
	size_t most;
	const char *unit;
	size_t (*cost)(gunichar character);
} Limit;

static size_t cost_in_bytes(gunichar character)
{
	return (size_t)g_unichar_to_utf8(character, NULL);
}

static size_t cost_in_characters(gunichar character G_GNUC_UNUSED)
{
	return 1;
}

static size_t cost_when_escaped(gunichar character)
{
	if (character == '<' || character == '>')
		return strlen("&lt;");
	return character == '&' ? strlen("&amp;") : 1;
}

/* ntfy makes an attachment of a text that fills its 4,096 bytes, and Slack cuts one silently. */
static const Limit ntfy_limit = { "an ntfy message", 4095, "bytes", cost_in_bytes };
static const Limit slack_limit = { "a Slack message", 40000, "characters", cost_when_escaped };
static const Limit telegram_limit = { "a Telegram message", 4096, "characters",
				      cost_in_characters };

/* Part of an alarm is better than none; part of what a person approved is not. */
static char *fit(const char *text, const Limit *limit, const Parcel *parcel, GError **error)
{
	size_t total = 0, cut = 0;

	for (const char *at = text; *at; at = g_utf8_next_char(at)) {
		if (total + strlen(CUT_MARK) <= limit->most)
			cut = (size_t)(at - text);
		total += limit->cost(g_utf8_get_char(at));
	}
	if (total <= limit->most)
		return g_strdup(text);
	if (parcel->is_alarm)
		return g_strdup_printf("%.*s" CUT_MARK, (int)cut, text);
	error_set(error, ERROR_INVALID, "%s has at most %zu %s, and this has %zu; shorten it",
		  limit->what, limit->most, limit->unit, total);
	return NULL;
}

/* For a service that has no subjects. */
static char *fit_with_subject(const Limit *limit, const Parcel *parcel, GError **error)
{
	const Message *message = parcel->message;
	g_autofree char *text = message->subject
					? g_strconcat(message->subject, "\n\n", message->text, NULL)
					: g_strdup(message->text);

	return fit(text, limit, parcel, error);
}

static Delivery post_json(const Transport *transport, const Parcel *parcel, const char *url,
			  const json_t *json, GError **error)
{
	g_autofree char *body = json_line(json);
	const Post post = { .url = url, .type = "application/json", .body = body };

	return webhook_post(transport, parcel, &post, error);
}

Delivery ntfy_deliver(Transport *transport, const Parcel *parcel, GError **error)
{
	const char *subject = parcel->message->subject;
	g_autofree char *text = fit(parcel->message->text, &ntfy_limit, parcel, error);
	g_autofree char *title = subject ? compose_header_text(subject) : NULL;
	g_autofree char *header = title ? g_strconcat("Title: ", title, NULL) : NULL;
	const Post post = {
		.url = transport->channel->url,
		.type = "text/plain; charset=utf-8",
		.body = text,
		.bearer = transport->secret,
		.header = header,
	};

	return text ? webhook_post(transport, parcel, &post, error) : DELIVERY_REFUSED;
}

Delivery slack_deliver(Transport *transport, const Parcel *parcel, GError **error)
{
	static const char *const schemes[] = { "https", "http", NULL };

	if (!url_check(transport->secret, schemes, error)) {
		g_prefix_error(error, "the secret %s must hold Slack's webhook URL: ",
			       transport->channel->token);
		return DELIVERY_DOWN;
	}

	g_autofree char *text = fit_with_subject(&slack_limit, parcel, error);

	if (!text)
		return DELIVERY_REFUSED;

	/* Unescaped, <!channel> would call everyone, and <url|text> would disguise a link. */
	g_autoptr(GString) escaped = g_string_new(text);

	g_string_replace(escaped, "&", "&amp;", 0);
	g_string_replace(escaped, "<", "&lt;", 0);
	g_string_replace(escaped, ">", "&gt;", 0);

	g_autoptr(json_t) json =
		json_pack("{so sb sb sb}", "text", json_text(escaped->str), "mrkdwn", false,
			  "unfurl_links", false, "unfurl_media", false);

	return post_json(transport, parcel, transport->secret, json, error);
}

Delivery telegram_deliver(Transport *transport, const Parcel *parcel, GError **error)
{
	const Channel *channel = transport->channel;
	const char *token = transport->secret;

	if (token[strspn(token, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ":_-")])
		return undelivered(
			DELIVERY_DOWN, error,
			"the secret %s must hold the bot's token alone, as BotFather gave it",
			channel->token);

	g_autofree char *text = fit_with_subject(&telegram_limit, parcel, error);

	if (!text)
		return DELIVERY_REFUSED;

	g_autofree char *bot = g_strconcat("bot", token, NULL);
	g_autofree char *url = g_build_path("/", channel->url, bot, "sendMessage", NULL);
	g_autoptr(json_t) json =
		json_pack("{ss so s{sb}}", "chat_id", channel->chat, "text", json_text(text),
			  "link_preview_options", "is_disabled", true);

	return post_json(transport, parcel, url, json, error);
}
