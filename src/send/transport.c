#include "base/json.h"
#include "base/secret.h"
#include "base/text.h"
#include "office/action.h"
#include "send/carrier.h"

#include <string.h>

enum {
	ERROR_LIMIT = 500,
	SHORTEST_KEY = 8,
};

static const struct {
	Carrier *deliver;
	bool is_mail; /* takes copies and attachments */
} kinds[] = {
	[CHANNEL_MAILDIR] = { .deliver = maildir_deliver, .is_mail = true },
	[CHANNEL_SMTP] = { .deliver = smtp_deliver, .is_mail = true },
	[CHANNEL_WEBHOOK] = { .deliver = webhook_deliver },
	[CHANNEL_NTFY] = { .deliver = ntfy_deliver },
	[CHANNEL_SLACK] = { .deliver = slack_deliver },
	[CHANNEL_TELEGRAM] = { .deliver = telegram_deliver },
	[CHANNEL_COMMAND] = { .deliver = command_deliver, .is_mail = true },
	[CHANNEL_ISSUES] = { .deliver = issues_deliver },
};

Transport *transport_new(const Channel *channel)
{
	Transport *transport = g_new0(Transport, 1);

	transport->channel = channel;
	return transport;
}

void transport_free(Transport *transport)
{
	if (!transport)
		return;
	g_clear_pointer(&transport->smtp, smtp_session_free);
	g_free(transport->secret);
	g_free(transport);
}

bool parcel_may_leave(const Parcel *parcel)
{
	return !parcel->may_leave || parcel->may_leave(parcel->data);
}

Delivery parcel_kept(GError **error)
{
	return undelivered(DELIVERY_DEFERRED, error, "stopped before the message left");
}

/* Servers quote what they were sent: SMTP's LOGIN and PLAIN in base64, a token in JSON, or the
 * last part of a Slack URL or a Telegram token, which is the key itself. */
static char *mask(const Transport *transport, const char *text)
{
	const char *secret = transport->secret, *key = secret;

	if (!secret)
		return g_strdup(text);
	for (const char *at = secret; (at = strpbrk(at, "/:")) && strlen(++at) >= SHORTEST_KEY;)
		key = at;

	const char *user = transport->channel->user ? transport->channel->user : "";
	g_autoptr(GString) login = g_string_new(NULL);

	g_string_append_len(login, "", 1);
	g_string_append_len(login, user, (gssize)strlen(user) + 1);
	g_string_append(login, secret);

	g_autofree char *with_user = g_base64_encode((const guchar *)login->str, login->len);
	g_autofree char *alone = g_base64_encode((const guchar *)secret, strlen(secret));
	g_autoptr(json_t) string = json_text(secret);
	g_autofree char *quoted = json_line(string);
	g_autofree char *escaped = g_strndup(quoted + 1, strlen(quoted) - 2);
	const char *const spellings[] = { with_user, alone, escaped, secret, key };
	char *masked = g_strdup(text);

	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		g_autofree char *before = masked;

		masked = secret_mask(before, spellings[i]);
	}
	return masked;
}

static Delivery carry(Transport *transport, const Parcel *parcel, GError **error)
{
	const Channel *channel = transport->channel;
	const Message *message = parcel->message;
	const char *secret = channel->password ? channel->password : channel->token;

	if (!kinds[channel->kind].is_mail && !parcel->is_alarm) {
		if (message->attachments->len)
			return undelivered(DELIVERY_REFUSED, error,
					   "only mail carries attachments; remove `attach`");
		if (message->cc->len || message->bcc->len)
			return undelivered(DELIVERY_REFUSED, error,
					   "only mail has copies; remove `cc` and `bcc`");
	}
	g_clear_pointer(&transport->secret, g_free);
	if (secret) {
		transport->secret = secret_read(secret, error);
		if (!transport->secret)
			return DELIVERY_DOWN;
	}

	g_autoptr(json_t) params =
		message->action ? action_read_params(channel, message, error) : NULL;
	Parcel whole = *parcel;

	whole.params = params;
	return message->action && !params ? DELIVERY_REFUSED
					  : kinds[channel->kind].deliver(transport, &whole, error);
}

Delivery transport_deliver(Transport *transport, const Parcel *parcel, GError **error)
{
	g_autoptr(GError) problem = NULL;
	Delivery verdict = carry(transport, parcel, &problem);

	if (verdict == DELIVERY_SENT)
		return verdict;

	g_autofree char *masked = mask(transport, problem->message);
	g_autofree char *line = text_line(masked, ERROR_LIMIT);

	return undelivered(verdict, error, "channel %s: %s", transport->channel->name, line);
}
