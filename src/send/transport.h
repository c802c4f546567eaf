/* Carries messages over a channel. This is the only code that reads a channel's secrets. */
#pragma once
#include "office/channel.h"

/* Only DELIVERY_UNKNOWN and DELIVERY_SENT can have reached anyone. */
typedef enum {
	DELIVERY_SENT,
	DELIVERY_REFUSED,  /* this message will never be taken */
	DELIVERY_DEFERRED, /* this message may be taken later */
	DELIVERY_DOWN,	   /* the channel takes nothing now: no connection, TLS, login or secret */
	DELIVERY_UNKNOWN,  /* it may have left, and must not be tried again */
} Delivery;

typedef struct {
	const Message *message; /* with its attachments loaded */
	const json_t *params;	/* of an action; transport_deliver fills it in */
	const char *uid;	/* hex, the same on each try: the Message-ID, the idempotency key */
	bool is_alarm;		/* mail gets Auto-Submitted, so that nothing answers it */
	/* Asked once connected, just before the content's first byte. False gives DEFERRED. */
	bool (*may_leave)(void *data);
	void *data;
} Parcel;

/* Holds the channel's connection from one message to the next. Borrows `channel`. */
typedef struct Transport Transport;

Transport *transport_new(const Channel *channel);
void transport_free(Transport *transport);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transport, transport_free)

/* Tries once, in bounded time. Anything but DELIVERY_SENT sets *error, with no secret in it. */
Delivery transport_deliver(Transport *transport, const Parcel *parcel, GError **error);
