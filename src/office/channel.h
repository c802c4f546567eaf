/* A way out of the office, as policies/channels.yaml declares it. */
#pragma once
#include "base/json.h"
#include "office/message.h"

typedef enum {
	CHANNEL_MAILDIR,
	CHANNEL_SMTP,
	CHANNEL_WEBHOOK,
	CHANNEL_NTFY,
	CHANNEL_SLACK,
	CHANNEL_TELEGRAM,
	CHANNEL_COMMAND,
	CHANNEL_ISSUES,
} ChannelKind;

/* What a kind does not use is NULL. `password` and `token` are names of secrets. */
typedef struct {
	char *name;
	ChannelKind kind;
	Address *from;	/* maildir, smtp */
	char *path;	/* maildir: absolute */
	char *url;	/* all but maildir; slack has none, and telegram's has a default */
	char *user;	/* smtp: set together with `password` */
	char *password; /* smtp */
	char *ca;	/* a file of certificates to trust in place of the system's */
	char *token;	/* webhook, ntfy: an optional bearer; slack: its URL; telegram: the bot's */
	char *chat;	/* telegram */
	char *sign;	/* webhook: the secret that signs each request */
	char *sent;	/* smtp: the IMAP folder that gets a copy */
	GStrv run;	/* command; else empty */
	json_t *link;	/* issues: as link.h has it */
	json_t *actions;	  /* as action.h has them; never NULL */
	GStrv allow;		  /* addresses and @domains; empty allows all */
	gint64 rate, rate_period; /* at most this many in so many seconds; 0 for no limit */
	bool two_step;
} Channel;
