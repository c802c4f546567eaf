/* Reading policies/channels.yaml, and what each kind of channel asks of a message. */
#pragma once
#include "office/catalog.h"
#include "office/channel.h"

/* Its context is the owner's address, which a Maildir sends from by default, or NULL. */
extern const CatalogKind channel_kind;

bool channel_is_mail(const Channel *channel);
/* Whether the message has what the channel needs, and nothing that it would drop. */
bool channel_accepts(const Channel *channel, const Message *message, GError **error);
/* Where it leads, for people: "smtp at mail.example.test". No secret is in it. */
char *channel_describe(const Channel *channel);
