/* Reads a message. Its header looks like YAML and is not: `subject: Re: Invoice #114` must mean
 * just that, so a value is the rest of its line. */
#include "base/clock.h"
#include "base/text.h"
#include "office/message.h"
#include "office/message_value.h"

#include <string.h>

enum {
	HEADER_LIMIT = 128 * 1024,
	VALUE_LIMIT = 2000,
	/* A message id cannot be folded, and a line of mail has at most 998 bytes. */
	ID_LIMIT = 980,
	ATTACHMENTS = 100,
	BLOB_DIGITS = 40,
	SHOWN = 60,
};

/* The end of the year 9999, past which a time cannot be written back. */
static const gint64 last_time = 253402300799;

typedef struct Key Key;

typedef struct {
	Message *message;
	GTimeZone *zone;
	unsigned line;
	unsigned seen;	      /* a bit for each key */
	const Key *open_list; /* the key that "- item" lines belong to */
} Reader;

typedef enum {
	SHAPE_TEXT,
	SHAPE_WORD, /* quotes are not taken off */
	SHAPE_LIST,
	SHAPE_IDS, /* a list whose items may hold commas */
} Shape;

struct Key {
	const char *name;
	Shape shape;
	size_t offset;
	/* Called for the value, or for each item of a list. */
	bool (*read)(Reader *reader, void *field, const char *value, GError **error);
};

static bool refuse(const char *value, const char *problem, GError **error)
{
	g_autofree char *shown = text_line(value, SHOWN);

	return fail(error, ERROR_INVALID, "\"%s\" %s", shown, problem);
}

static bool read_text(Reader *reader G_GNUC_UNUSED, void *field, const char *value, GError **error)
{
	if (strlen(value) > VALUE_LIMIT)
		return refuse(value, "is longer than the limit of 2000 bytes", error);
	*(char **)field = *value ? g_strdup(value) : NULL;
	return true;
}

static bool read_channel(Reader *reader, void *field, const char *value, GError **error)
{
	if (!text_is_name(value))
		return refuse(value, "is not a channel's name; use one from policies/channels.yaml",
			      error);
	return read_text(reader, field, value, error);
}

static bool read_addresses(Reader *reader, void *field, const char *value, GError **error)
{
	const Message *message = reader->message;

	if (!address_parse_list(*(GPtrArray **)field, value, error))
		return false;
	return message->to->len + message->cc->len + message->bcc->len <= MESSAGE_RECIPIENTS ||
	       fail(error, ERROR_INVALID, "a message has at most %d recipients; split it",
		    MESSAGE_RECIPIENTS);
}

/* Ids are <bracketed> or bare, with white space or commas between them. */
static bool read_ids(Reader *reader G_GNUC_UNUSED, void *field, const char *value, GError **error)
{
	g_autoptr(GStrvBuilder) ids = g_strv_builder_new();

	g_strv_builder_addv(ids, *(const char ***)field);
	for (const char *at = value; *(at += strspn(at, ", \t"));) {
		bool is_bracketed = *at == '<';
		const char *start = at + is_bracketed;
		size_t length = strcspn(start, "<> \t");

		if (is_bracketed ? start[length] != '>' : !strchr(" \t", start[length]))
			return refuse(at, "is not a message id; write <id@example.test>", error);
		if (length > ID_LIMIT)
			return refuse(at, "is longer than a message id's limit of 980 bytes",
				      error);
		at = start + length + is_bracketed;

		g_autofree char *id = g_strndup(start, length - (!is_bracketed && at[-1] == ','));

		if (*id)
			g_strv_builder_add(ids, id);
	}
	g_strfreev(*(GStrv *)field);
	*(GStrv *)field = g_strv_builder_end(ids);
	return true;
}

static bool read_id(Reader *reader, void *field, const char *value, GError **error)
{
	g_auto(GStrv) ids = g_new0(char *, 1);

	if (!read_ids(reader, &ids, value, error))
		return false;
	if (ids[0] && ids[1])
		return refuse(value, "is more than one message id; the rest go in references",
			      error);
	*(char **)field = g_strdup(ids[0]);
	return true;
}

static bool is_office_path(const char *path)
{
	g_autofree char *framed = g_strconcat("/", path, "/", NULL);

	return !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../");
}

static bool read_attachment(Reader *reader G_GNUC_UNUSED, void *field, const char *value,
			    GError **error)
{
	GPtrArray *attachments = *(GPtrArray **)field;
	const char *start = g_str_has_prefix(value, "./") ? value + 2 : value;
	const char *pin = strrchr(start, '@');
	bool is_pinned =
		pin && strspn(pin + 1, "0123456789abcdef") == BLOB_DIGITS && !pin[1 + BLOB_DIGITS];
	g_autofree char *path = is_pinned ? g_strndup(start, pin - start) : g_strdup(start);

	if (!is_office_path(path) || strlen(path) > VALUE_LIMIT)
		return refuse(value,
			      "is not a file of the office; write its path from the office's top, "
			      "without \"..\"",
			      error);
	if (attachments->len == ATTACHMENTS)
		return fail(error, ERROR_INVALID, "a message has at most %d attachments; split it",
			    ATTACHMENTS);

	Attachment *attachment = g_new0(Attachment, 1);

	attachment->path = g_steal_pointer(&path);
	attachment->blob = is_pinned ? g_strdup(pin + 1) : NULL;
	g_ptr_array_add(attachments, attachment);
	return true;
}

static bool read_time(Reader *reader, void *field, const char *value, GError **error)
{
	const Message *message = reader->message;
	g_autofree char *shown = text_line(value, SHOWN);
	gint64 *time = field;

	if (!clock_parse_time(time, shown, reader->zone, error))
		return false;
	if (*time <= 0 || *time > last_time)
		return refuse(value, "is out of range; write a time after 1970", error);
	return !message->expires || message->not_before < message->expires ||
	       fail(error, ERROR_INVALID,
		    "this could never be sent; make expires later than not_before");
}

static bool read_flag(Reader *reader G_GNUC_UNUSED, void *field, const char *value, GError **error)
{
	if (!g_str_equal(value, "true") && !g_str_equal(value, "false"))
		return refuse(value,
			      "is not a flag; write exactly `approved: true` or `approved: false`",
			      error);
	*(Flag *)field = g_str_equal(value, "true") ? FLAG_TRUE : FLAG_FALSE;
	return true;
}

static const Key keys[] = {
	{ "channel", SHAPE_TEXT, offsetof(Message, channel), read_channel },
	{ "action", SHAPE_TEXT, offsetof(Message, action), read_text },
	{ "to", SHAPE_LIST, offsetof(Message, to), read_addresses },
	{ "cc", SHAPE_LIST, offsetof(Message, cc), read_addresses },
	{ "bcc", SHAPE_LIST, offsetof(Message, bcc), read_addresses },
	{ "subject", SHAPE_TEXT, offsetof(Message, subject), read_text },
	{ "in_reply_to", SHAPE_TEXT, offsetof(Message, in_reply_to), read_id },
	{ "references", SHAPE_IDS, offsetof(Message, references), read_ids },
	{ "attach", SHAPE_LIST, offsetof(Message, attachments), read_attachment },
	{ "key", SHAPE_TEXT, offsetof(Message, key), read_text },
	{ "not_before", SHAPE_TEXT, offsetof(Message, not_before), read_time },
	{ "expires", SHAPE_TEXT, offsetof(Message, expires), read_time },
	{ "approved", SHAPE_WORD, offsetof(Message, approved), read_flag },
};

static const Key *find_key(const char *name, GError **error)
{
	const char *known[G_N_ELEMENTS(keys) + 1] = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		if (g_str_equal(keys[i].name, name))
			return &keys[i];
		known[i] = keys[i].name;
	}

	g_autofree char *shown = text_line(name, SHOWN);
	g_autofree char *suggestion = text_suggest(name, known);

	error_set(error, ERROR_INVALID, "unknown key \"%s\"%s", shown, suggestion);
	return NULL;
}

static bool read_item(Reader *reader, const Key *key, const char *item, GError **error)
{
	g_autofree char *value =
		key->shape == SHAPE_WORD ? g_strdup(item) : value_unquote(item, error);

	return value && key->read(reader, (char *)reader->message + key->offset, value, error);
}

static bool read_value(Reader *reader, const Key *key, const char *value, GError **error)
{
	bool is_list = key->shape == SHAPE_LIST || key->shape == SHAPE_IDS;

	reader->open_list = is_list && !*value ? key : NULL;
	if (!is_list || (key->shape == SHAPE_IDS && !value_is_bracketed(value)))
		return read_item(reader, key, value, error);

	g_auto(GStrv) items = value_split(value);

	for (char **item = items; *item; item++)
		if (!read_item(reader, key, *item, error))
			return false;
	return true;
}

static bool read_line(Reader *reader, char *line, GError **error)
{
	char *start = line + strspn(line, " \t");
	char *colon = strchr(line, ':');

	if (!*start || *start == '#')
		return true;
	if (start[0] == '-' && g_ascii_isspace(start[1])) {
		if (!reader->open_list)
			return refuse(start, "must follow a list's key alone, such as `to:`",
				      error);
		return read_item(reader, reader->open_list, g_strchug(start + 1), error);
	}
	if (start != line)
		return refuse(start,
			      "is indented; a key starts its line, and its value stays on it",
			      error);
	if (!colon)
		return refuse(line, "is not `key: value`; end the header with a line of ---",
			      error);
	*colon = '\0';

	const Key *key = find_key(g_strchomp(line), error);

	if (!key)
		return false;
	if (reader->seen & 1U << (key - keys))
		return refuse(key->name, "is given twice; keep one", error);
	reader->seen |= 1U << (key - keys);
	return read_value(reader, key, g_strchug(colon + 1), error);
}

/* Cuts the next line off `rest`, without its trailing spaces. */
static char *next_line(Reader *reader, char **rest)
{
	if (!*rest || !**rest)
		return NULL;
	reader->line++;
	return g_strchomp(strsep(rest, "\n"));
}

/* Leaves reader->line at the fault. */
static bool read_message(Reader *reader, char *text, GError **error)
{
	char *rest = text, *line;

	if (text_find_invisible(text)) {
		do
			reader->line++;
		while (value_check_visible(strsep(&rest, "\n"), error) && rest);
		return false;
	}
	do
		line = next_line(reader, &rest);
	while (line && !*line);
	if (g_strcmp0(line, "---") != 0)
		return fail(error, ERROR_INVALID,
			    "a message starts with a header: a line of ---, lines such as "
			    "`channel: mail`, then --- again");
	while ((line = next_line(reader, &rest)) && !g_str_equal(line, "---")) {
		if (line + strlen(line) - text > HEADER_LIMIT)
			return fail(error, ERROR_INVALID,
				    "the header is larger than the limit of 128 KiB");
		if (!read_line(reader, line, error))
			return false;
	}
	if (!line)
		return fail(error, ERROR_INVALID, "the header has no end; add a line of ---");
	if (!reader->message->channel)
		return fail(error, ERROR_INVALID,
			    "the header names no channel; add a line such as `channel: mail`");
	if (text_is_blank(rest))
		return fail(error, ERROR_INVALID, "the message has no text; write it below ---");
	reader->message->text = g_strdup(rest);
	return true;
}

Message *message_parse(GBytes *bytes, const char *path, GTimeZone *zone, GError **error)
{
	if (g_bytes_get_size(bytes) > MESSAGE_LIMIT) {
		error_set(error, ERROR_INVALID,
			  "%s:1: the message is larger than the limit of 1 MiB; attach a long text",
			  path);
		return NULL;
	}

	g_autofree char *text = text_decode(bytes, error);
	g_autoptr(Message) message = message_new();
	Reader reader = { .message = message, .zone = zone };

	if (!text)
		g_prefix_error(error, "%s: ", path);
	else if (!read_message(&reader, text, error))
		g_prefix_error(error, "%s:%u: ", path, MAX(reader.line, 1));
	else
		return g_steal_pointer(&message);
	return NULL;
}
