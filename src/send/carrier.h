/* Between transport.c and the code for each kind of channel. */
#pragma once
#include "send/transport.h"

typedef struct SmtpSession SmtpSession;

struct Transport {
	const Channel *channel;
	char *secret; /* the value of the channel's password or token, or NULL */
	SmtpSession *smtp;
};

/* An error may hold anything that a server said: transport.c masks and shortens it. */
typedef Delivery Carrier(Transport *transport, const Parcel *parcel, GError **error);

Carrier maildir_deliver, smtp_deliver, webhook_deliver, ntfy_deliver, slack_deliver,
	telegram_deliver, command_deliver, issues_deliver;

void smtp_session_free(SmtpSession *session);

/* Sets *error, and is the verdict. */
#define undelivered(verdict, error, ...) (error_set(error, ERROR_FAILED, __VA_ARGS__), verdict)

/* Asks the parcel's `may_leave`. Once that has said no, the carrier returns parcel_kept(). */
bool parcel_may_leave(const Parcel *parcel);
Delivery parcel_kept(GError **error);

/* What the HTTP kinds share: one POST, and the verdict on it. */
typedef struct {
	const char *url;
	const char *type; /* of the body */
	const char *body;
	const char *bearer; /* may be NULL, as may the rest */
	const char *header;
	const char *method;
} Post;

Delivery webhook_post(const Transport *transport, const Parcel *parcel, const Post *post,
		      GError **error);

/* {id, action, params, key} */
char *webhook_action_body(const Parcel *parcel);
