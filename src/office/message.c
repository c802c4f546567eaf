/* Messages, and their one spelling. Reading is in message_parse.c. */
#include "office/message.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
	FINGERPRINT_DIGITS = 32,
};

static void free_address(void *address)
{
	address_free(address);
}

static void free_attachment(void *data)
{
	Attachment *attachment = data;

	g_free(attachment->path);
	g_free(attachment->blob);
	g_bytes_unref(attachment->content);
	g_free(attachment);
}

Message *message_new(void)
{
	Message *message = g_new0(Message, 1);

	message->to = g_ptr_array_new_with_free_func(free_address);
	message->cc = g_ptr_array_new_with_free_func(free_address);
	message->bcc = g_ptr_array_new_with_free_func(free_address);
	message->references = g_new0(char *, 1);
	message->attachments = g_ptr_array_new_with_free_func(free_attachment);
	return message;
}

void message_free(Message *message)
{
	if (!message)
		return;
	g_free(message->channel);
	g_free(message->action);
	g_ptr_array_unref(message->to);
	g_ptr_array_unref(message->cc);
	g_ptr_array_unref(message->bcc);
	g_free(message->subject);
	g_free(message->in_reply_to);
	g_strfreev(message->references);
	g_ptr_array_unref(message->attachments);
	g_free(message->key);
	g_free(message->text);
	g_free(message);
}

/* What YAML takes for a line end, or refuses to read. */
static bool needs_escape(gunichar character)
{
	return g_unichar_iscntrl(character) || character == 0x2028 || character == 0x2029 ||
	       character == 0xfffe || character == 0xffff;
}

/* Whether YAML reads this, unquoted, as the same string. */
static bool is_plain(const char *value)
{
	static const char *const typed[] = { "y",  "n",	  "yes",  "no", "true", "false",
					     "on", "off", "null", "<<", NULL };
	g_autofree char *lower = g_ascii_strdown(value, -1);

	for (const char *at = value; *at; at = g_utf8_next_char(at))
		if (needs_escape(g_utf8_get_char(at)))
			return false;
	return (g_unichar_isalpha(g_utf8_get_char(value)) || value[0] == '<') &&
	       !strchr(": ", value[strlen(value) - 1]) && !strstr(value, ": ") &&
	       !strstr(value, " #") && !g_strv_contains(typed, lower);
}

/* Whatever `text` holds, this writes the rest of exactly one line. */
static void write_value(GString *out, const char *text, bool is_item)
{
	g_autofree char *value = g_utf8_make_valid(text, -1);

	if (is_plain(value) && !(is_item && strchr(value, ','))) {
		g_string_append_printf(out, " %s\n", value);
		return;
	}
	g_string_append(out, " \"");
	for (const char *at = value; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);

		if (character == '"' || character == '\\')
			g_string_append_c(out, '\\');
		if (needs_escape(character))
			g_string_append_printf(out, "\\u%04X", character);
		else
			g_string_append_unichar(out, character);
	}
	g_string_append(out, "\"\n");
}

static void write_text(GString *out, const char *key, const char *value)
{
	if (!value || !*value)
		return;
	g_string_append_printf(out, "%s:", key);
	write_value(out, value, false);
}

static void write_list(GString *out, const char *key, const GPtrArray *items,
		       char *(*spell)(const void *item))
{
	if (items->len)
		g_string_append_printf(out, "%s:%s", key, items->len > 1 ? "\n" : "");
	for (guint i = 0; i < items->len; i++) {
		g_autofree char *value = spell(items->pdata[i]);

		if (items->len > 1)
			g_string_append(out, "  -");
		write_value(out, value, true);
	}
}

static char *spell_address(const void *address)
{
	return address_format(address);
}

static char *spell_attachment(const void *item)
{
	const Attachment *attachment = item;

	return g_strjoin("@", attachment->path, attachment->blob, NULL);
}

static void write_ids(GString *out, const char *key, char **ids)
{
	if (!ids || !ids[0])
		return;

	g_autofree char *joined = g_strjoinv("> <", ids);
	g_autofree char *value = g_strconcat("<", joined, ">", NULL);

	write_text(out, key, value);
}

static void write_time(GString *out, const char *key, gint64 time)
{
	g_autofree char *value = time ? clock_format(time) : NULL;

	if (value)
		g_string_append_printf(out, "%s: %s\n", key, value);
}

char *message_format(const Message *message)
{
	GString *out = g_string_new("---\n");

	write_text(out, "channel", message->channel);
	write_text(out, "action", message->action);
	write_list(out, "to", message->to, spell_address);
	write_list(out, "cc", message->cc, spell_address);
	write_list(out, "bcc", message->bcc, spell_address);
	write_text(out, "subject", message->subject);
	write_ids(out, "in_reply_to", (char *[]){ message->in_reply_to, NULL });
	write_ids(out, "references", message->references);
	write_list(out, "attach", message->attachments, spell_attachment);
	write_text(out, "key", message->key);
	write_time(out, "not_before", message->not_before);
	write_time(out, "expires", message->expires);
	if (message->approved != FLAG_ABSENT)
		g_string_append_printf(out, "approved: %s\n",
				       message->approved == FLAG_TRUE ? "true" : "false");
	g_string_append(out, "---\n");
	g_string_append(out, message->text ? message->text : "");
	return g_string_free(out, false);
}

static gboolean is_same_mailbox(const void *a, const void *b)
{
	return g_ascii_strcasecmp(a, b) == 0;
}

GStrv message_recipients(const Message *message)
{
	const GPtrArray *lists[] = { message->to, message->cc, message->bcc };
	GPtrArray *mailboxes = g_ptr_array_new();

	for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
		for (guint i = 0; i < lists[list]->len; i++) {
			const Address *address = lists[list]->pdata[i];

			if (!g_ptr_array_find_with_equal_func(mailboxes, address->mailbox,
							      is_same_mailbox, NULL))
				g_ptr_array_add(mailboxes, g_strdup(address->mailbox));
		}
	}
	g_ptr_array_add(mailboxes, NULL);
	return (GStrv)g_ptr_array_free(mailboxes, false);
}

static int compare_mailboxes(const void *a, const void *b)
{
	return g_ascii_strcasecmp(*(char *const *)a, *(char *const *)b);
}

/* Blind to what a reader would not call a difference: the recipients' order, case and names, and
 * the white space that an editor leaves at the end. */
char *message_fingerprint(const Message *message, const char *salt)
{
	g_auto(GStrv) mailboxes = message_recipients(message);

	qsort(mailboxes, g_strv_length(mailboxes), sizeof(*mailboxes), compare_mailboxes);

	g_autofree char *joined = g_strjoinv(",", mailboxes);
	g_autofree char *recipients = g_ascii_strdown(joined, -1);
	g_autofree char *text = g_strchomp(g_strdup(message->text));

	return text_hash(FINGERPRINT_DIGITS, salt, recipients,
			 message->subject  ? message->subject
			 : message->action ? message->action
					   : "",
			 text, message->key ? message->key : "", NULL);
}
