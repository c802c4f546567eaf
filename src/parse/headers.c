#include "parse/headers.h"

#include "base/text.h"

#include <string.h>

enum {
	LINE_LIMIT = 2000,
	ADDRESS_LIMIT = 254,
	RECIPIENT_LIMIT = 500,
	/* An id cannot be folded, and must fit on a line of a reply's header. */
	ID_LIMIT = 900,
	REFERENCE_LIMIT = 50,
};

static char *decoded(GMimeMessage *message, const char *name)
{
	g_autofree char *value = parse_encoded_header(GMIME_OBJECT(message), name);

	return g_mime_utils_header_decode_text(NULL, value);
}

/* An encoded word can hold a line end, which would add a header to a reply. */
static json_t *one_line(const char *value, bool *is_cut)
{
	g_autofree char *valid = g_utf8_make_valid(value ? value : "", -1);
	g_autoptr(GString) line = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);
		bool is_break = character == 0x2028 || character == 0x2029;

		g_string_append_unichar(line,
					is_break || g_unichar_iscntrl(character) ? ' ' : character);
	}

	g_autofree char *cut = text_cut(g_strstrip(line->str), LINE_LIMIT);

	*is_cut |= strlen(line->str) > LINE_LIMIT;
	return json_text(cut);
}

static bool is_domain(const char *text)
{
	return text[0] && text[0] != '.' && !strstr(text, "..") &&
	       !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-_.")];
}

/* NULL when it is not one that a reply could go to. */
static char *bare_address(InternetAddress *mailbox)
{
	const char *ascii =
		internet_address_mailbox_get_idn_addr(INTERNET_ADDRESS_MAILBOX(mailbox));
	g_autofree char *address = g_strdup(ascii ? ascii : "");
	char *sign = strrchr(address, '@');

	if (!sign || sign == address || strlen(address) > ADDRESS_LIMIT ||
	    !g_utf8_validate(address, -1, NULL) || text_find_invisible(address) ||
	    strpbrk(address, "\t\n"))
		return NULL;
	for (char *at = sign; *at; at++)
		*at = g_ascii_tolower(*at);
	return is_domain(sign + 1) ? g_steal_pointer(&address) : NULL;
}

typedef struct {
	GString *joined;
	unsigned room;
	char *first_name;
	bool is_cut;
} Addresses;

static void add_addresses(Addresses *found, InternetAddressList *list)
{
	for (int i = 0; i < internet_address_list_length(list); i++) {
		InternetAddress *member = internet_address_list_get_address(list, i);

		if (INTERNET_ADDRESS_IS_GROUP(member)) {
			add_addresses(found, internet_address_group_get_members(
						     INTERNET_ADDRESS_GROUP(member)));
			continue;
		}

		g_autofree char *address = found->room ? bare_address(member) : NULL;

		if (!address) {
			found->is_cut = true;
			continue;
		}
		if (found->joined->len == 0)
			found->first_name = g_strdup(internet_address_get_name(member));
		g_string_append_printf(found->joined, "%s%s", found->joined->len ? ", " : "",
				       address);
		found->room--;
	}
}

static void add_header(Addresses *found, GMimeHeader *header)
{
	g_autofree char *value = parse_encoded_value(header);

	/* People separate recipients with semicolons too. After a colon, one ends a group. */
	if (found->room > 1 && !strchr(value, ':'))
		g_strdelimit(value, ";", ',');

	g_autoptr(InternetAddressList) list = internet_address_list_parse(NULL, value);

	if (list)
		add_addresses(found, list);
	else if (strchr(value, '@'))
		found->is_cut = true;
}

/* At most `limit` addresses from the headers of this name. `first_name` may be NULL. */
static json_t *addresses(GMimeMessage *message, const char *name, unsigned limit, char **first_name,
			 bool *is_cut)
{
	GMimeHeaderList *headers = g_mime_object_get_header_list(GMIME_OBJECT(message));
	g_autoptr(GString) joined = g_string_new(NULL);
	Addresses found = { .joined = joined, .room = limit };

	for (int i = 0; i < g_mime_header_list_get_count(headers); i++) {
		GMimeHeader *one = g_mime_header_list_get_header_at(headers, i);

		if (!g_ascii_strcasecmp(g_mime_header_get_name(one), name))
			add_header(&found, one);
	}
	if (first_name)
		*first_name = g_steal_pointer(&found.first_name);
	g_free(found.first_name);
	*is_cut |= found.is_cut;
	return json_text(joined->str);
}

static void add_id(GPtrArray *ids, const char *start, const char *end, bool *is_cut)
{
	g_autoptr(GString) id = g_string_new("<");

	/* Some mailers fold a long id. */
	for (const char *at = start; at < end; at++)
		if (!g_ascii_isspace(*at))
			g_string_append_c(id, *at);
	if (id->len == 1)
		return;
	g_string_append_c(id, '>');
	if (id->len > ID_LIMIT || !g_str_is_ascii(id->str) || text_find_invisible(id->str))
		*is_cut = true;
	else
		g_ptr_array_add(ids, g_strdup(id->str));
}

/* Threading compares ids byte for byte, and GMime's parser rewrites the unusual ones. */
static GPtrArray *find_ids(GMimeMessage *message, const char *name, bool *is_cut)
{
	g_autofree char *value = decoded(message, name);
	GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);

	if (!strpbrk(value, "<> \t"))
		add_id(ids, value, value + strlen(value), is_cut);
	for (const char *start = strchr(value, '<'), *end; start; start = strchr(end, '<')) {
		end = start + 1 + strcspn(start + 1, "<>");
		if (*end == '>')
			add_id(ids, start + 1, end, is_cut);
	}
	return ids;
}

static json_t *first_id(GMimeMessage *message, const char *name, bool *is_cut)
{
	g_autoptr(GPtrArray) ids = find_ids(message, name, is_cut);

	return json_text(ids->len ? ids->pdata[0] : "");
}

/* A long thread keeps its root and its latest ancestors. */
static json_t *references(GMimeMessage *message, bool *is_cut)
{
	g_autoptr(GPtrArray) ids = find_ids(message, "References", is_cut);

	if (ids->len > REFERENCE_LIMIT) {
		g_ptr_array_remove_range(ids, 1, ids->len - REFERENCE_LIMIT);
		*is_cut = true;
	}
	g_ptr_array_add(ids, NULL);
	return json_texts((const char *const *)ids->pdata);
}

static json_t *date(GMimeMessage *message)
{
	GDateTime *local = g_mime_message_get_date(message);
	g_autoptr(GDateTime) utc = local ? g_date_time_to_utc(local) : NULL;
	g_autofree char *text = utc ? g_date_time_format_iso8601(utc) : NULL;

	return json_text(text ? text : "");
}

json_t *parse_headers(GMimeMessage *message, bool *is_cut)
{
	json_t *mail = json_object();
	g_autofree char *subject = decoded(message, "Subject");
	g_autofree char *name = NULL;

	json_object_set_new(mail, "from", addresses(message, "From", 1, &name, is_cut));
	json_object_set_new(mail, "from_name", one_line(name, is_cut));
	json_object_set_new(mail, "to", addresses(message, "To", RECIPIENT_LIMIT, NULL, is_cut));
	json_object_set_new(mail, "cc", addresses(message, "Cc", RECIPIENT_LIMIT, NULL, is_cut));
	json_object_set_new(mail, "reply_to", addresses(message, "Reply-To", 1, NULL, is_cut));
	json_object_set_new(mail, "subject", one_line(subject, is_cut));
	json_object_set_new(mail, "date", date(message));
	json_object_set_new(mail, "message_id", first_id(message, "Message-ID", is_cut));
	json_object_set_new(mail, "in_reply_to", first_id(message, "In-Reply-To", is_cut));
	json_object_set_new(mail, "references", references(message, is_cut));
	return mail;
}
