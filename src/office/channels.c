#include "office/channels.h"

static const char *const kind_names[] = {
	[CHANNEL_MAILDIR] = "maildir", [CHANNEL_SMTP] = "smtp",	  [CHANNEL_WEBHOOK] = "webhook",
	[CHANNEL_NTFY] = "ntfy",       [CHANNEL_SLACK] = "slack", [CHANNEL_TELEGRAM] = "telegram",
	[CHANNEL_TELEGRAM + 1] = NULL,
};

static const struct {
	const char *const *keys, *const *required;
} kinds[] = {
	[CHANNEL_MAILDIR] = { WORDS("kind", "two_step", "path", "from"), WORDS("kind") },
	[CHANNEL_SMTP] = { WORDS("kind", "two_step", "url", "from", "user", "password", "ca"),
			   WORDS("url", "from") },
	[CHANNEL_WEBHOOK] = { WORDS("kind", "two_step", "url", "token", "ca"), WORDS("url") },
	[CHANNEL_NTFY] = { WORDS("kind", "two_step", "url", "token", "ca"), WORDS("url") },
	[CHANNEL_SLACK] = { WORDS("kind", "two_step", "token"), WORDS("token") },
	[CHANNEL_TELEGRAM] = { WORDS("kind", "two_step", "url", "token", "chat"),
			       WORDS("token", "chat") },
};

bool channel_is_mail(const Channel *channel)
{
	return channel->kind == CHANNEL_MAILDIR || channel->kind == CHANNEL_SMTP;
}

static void read_sender(Channel *channel, const Fields *fields, const char *owner)
{
	const char *from = field_peek(fields, "from");
	GError *error = NULL;

	if (!from)
		from = owner ? owner : "office@reeve.invalid";
	channel->from = address_parse(from, &error);
	field_take_error(fields, "from", &error);
}

static void *channel_parse(const Fields *fields, const void *owner)
{
	Channel *channel = g_new0(Channel, 1);
	int kind = field_choice(fields, "kind", kind_names, -1);

	channel->name = g_strdup(fields->map->key);
	if (kind < 0) {
		fields_require(fields, WORDS("kind"));
		return channel;
	}
	channel->kind = (ChannelKind)kind;
	fields_allow(fields, kinds[kind].keys, WORDS("actions"));
	fields_require(fields, kinds[kind].required);
	channel->url =
		field_url(fields, "url",
			  kind == CHANNEL_SMTP ? WORDS("smtp", "smtps") : WORDS("https", "http"));
	channel->path = field_path(fields, "path");
	channel->user = field_text(fields, "user");
	channel->password = field_secret(fields, "password");
	channel->ca = field_path(fields, "ca");
	channel->token = field_secret(fields, "token");
	channel->chat = field_text(fields, "chat");
	channel->two_step = field_bool(fields, "two_step");
	if (channel_is_mail(channel))
		read_sender(channel, fields, owner);
	if (field_exists(fields, "user") != field_exists(fields, "password"))
		field_problem(fields, NULL, "user and password go together; give both or neither");
	if (kind == CHANNEL_MAILDIR && !channel->path)
		channel->path =
			g_build_filename(g_get_user_data_dir(), "reeve", channel->name, NULL);
	if (kind == CHANNEL_TELEGRAM && !channel->url)
		channel->url = g_strdup("https://api.telegram.org");
	return channel;
}

static void channel_free(void *pointer)
{
	Channel *channel = pointer;

	g_clear_pointer(&channel->from, address_free);
	g_free(channel->name);
	g_free(channel->path);
	g_free(channel->url);
	g_free(channel->user);
	g_free(channel->password);
	g_free(channel->ca);
	g_free(channel->token);
	g_free(channel->chat);
	g_free(channel);
}

const CatalogKind channel_kind = {
	.path = "policies/channels.yaml",
	.noun = "channel",
	.example =
		"{kind: smtp, url: \"smtps://HOST\", from: ADDRESS, user: NAME, password: SECRET}",
	.parse = channel_parse,
	.free = channel_free,
};

bool channel_accepts(const Channel *channel, const Message *message, GError **error)
{
	if (channel_is_mail(channel))
		return message->to->len > 0 ||
		       fail(error, ERROR_INVALID, "a mail needs a recipient; add \"to:\"");
	if (message->cc->len || message->bcc->len || message->attachments->len ||
	    (message->to->len && channel->kind != CHANNEL_WEBHOOK))
		return fail(error, ERROR_INVALID,
			    "the channel %s has a fixed destination and carries only text; remove "
			    "the recipients and attachments",
			    channel->name);
	return true;
}

/* An ntfy topic or a webhook's path works as a password, so only the host is shown. */
char *channel_describe(const Channel *channel)
{
	g_autoptr(GUri) uri =
		channel->url ? g_uri_parse(channel->url, G_URI_FLAGS_ENCODED, NULL) : NULL;

	if (!uri && !channel->path)
		return g_strdup(kind_names[channel->kind]);
	return g_strdup_printf("%s at %s", kind_names[channel->kind],
			       uri ? g_uri_get_host(uri) : channel->path);
}
