/* The format of an outbox item, and of an agent's draft of one: a header, then the text. */
#pragma once
#include "base/error.h"

typedef struct {
	char *name;    /* NULL when there is none */
	char *mailbox; /* local@domain, with nothing in it that needs quoting */
} Address;

typedef struct {
	char *path;
	char *blob;	 /* the git id that pins its content, or NULL */
	GBytes *content; /* NULL until the sender loads it */
} Attachment;

typedef enum {
	FLAG_ABSENT,
	FLAG_FALSE,
	FLAG_TRUE,
} Flag;

/* Every string is UTF-8 without invisible characters, and only `text` has line ends (LF). */
typedef struct {
	char *channel;
	char *action;		  /* NULL for a message; else `text` is its parameters, as JSON */
	GPtrArray *to, *cc, *bcc; /* of Address */
	char *subject;		  /* may be NULL, as may `in_reply_to` and `key` */
	char *in_reply_to;	  /* a message id without its angle brackets */
	GStrv references;	  /* the same, oldest first */
	GPtrArray *attachments;	  /* of Attachment */
	char *key;
	gint64 not_before, expires; /* 0 when absent */
	Flag approved;
	char *text;
} Message;

enum {
	MESSAGE_LIMIT = 1024 * 1024,
	MESSAGE_RECIPIENTS = 100,
	MESSAGE_ATTACHED_LIMIT = 20 * 1024 * 1024,
};

/* An empty message, with its lists made, `references` too. */
Message *message_new(void);
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

/* Errors read "path:line: cause". `zone` is for times that have no offset. */
Message *message_parse(GBytes *bytes, const char *path, GTimeZone *zone, GError **error);
/* The one spelling that Reeve writes; message_parse gives the same message back. */
char *message_format(const Message *message);
/* A hash of what makes two messages the same one: recipients, subject, text and key. */
char *message_fingerprint(const Message *message, const char *salt);
/* The mailboxes of `to`, `cc` and `bcc`, each once. */
GStrv message_recipients(const Message *message);

/* "ada@example.test" or "Ada <ada@example.test>". */
Address *address_parse(const char *text, GError **error);
void address_free(Address *address);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Address, address_free)
/* Adds each address of a comma-separated list to `addresses`. */
bool address_parse_list(GPtrArray *addresses, const char *text, GError **error);
char *address_format(const Address *address);
char *address_format_list(const GPtrArray *addresses);
