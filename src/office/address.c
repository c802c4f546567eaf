/* Mail addresses: the part of RFC 5322 that people use, and that every server takes. */
#include "base/text.h"
#include "office/message.h"

#include <string.h>

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

enum {
	/* RFC 5321's limit. Its 64 for the local part is one that real reply addresses pass. */
	MAILBOX_LIMIT = 254,
	DISPLAY_NAME_LIMIT = 512,
	SHOWN = 80,
};

void address_free(Address *address)
{
	if (!address)
		return;
	g_free(address->name);
	g_free(address->mailbox);
	g_free(address);
}

/* Past the dot-separated words at the start of `text`; NULL when one of them is empty. */
static const char *skip_dotted(const char *text, const char *alphabet)
{
	for (size_t length; (length = strspn(text, alphabet)); text += length + 1)
		if (text[length] != '.')
			return text + length;
	return NULL;
}

static const char *mailbox_problem(const char *mailbox)
{
	const char *at = skip_dotted(mailbox, ALPHANUMERIC "!#$%&'*+-/=?^_`{|}~");
	const char *end = at && *at == '@' ? skip_dotted(at + 1, ALPHANUMERIC "-_") : NULL;

	if (end && !*end)
		return end - mailbox > MAILBOX_LIMIT ? "a mailbox has at most 254 characters"
						     : NULL;
	if (strchr(mailbox, '@') != strrchr(mailbox, '@'))
		return "put a comma between two addresses";
	if (!strchr(mailbox, '@') || g_str_is_ascii(mailbox))
		return "write ada@example.test or Ada <ada@example.test>, with a name in double "
		       "quotes if it has a comma";
	return "a mailbox must be ASCII; write an international domain in its xn-- form, as "
	       "xn--bcher-kva.test for bücher.test";
}

/* Takes the quotes and escapes out of a display name. */
static const char *read_name(char **out, const char *text)
{
	g_autoptr(GString) name = g_string_new(NULL);
	bool is_quoted = false;

	for (const char *at = text; *at; at++) {
		if (*at == '"') {
			is_quoted = !is_quoted;
			continue;
		}
		if (!is_quoted && strchr("<>@", *at))
			return "put a comma between two addresses, and a name with < > or @ in "
			       "double quotes";
		if (is_quoted && *at == '\\' && at[1])
			at++;
		g_string_append_c(name, *at);
	}
	if (is_quoted)
		return "a double quote is not closed";
	if (name->len > DISPLAY_NAME_LIMIT)
		return "a name has at most 512 bytes";
	*out = text_is_blank(name->str) ? NULL : g_strdup(name->str);
	return NULL;
}

static const char *read_address(Address *address, const char *text)
{
	if (!g_utf8_validate(text, -1, NULL) || text_find_invisible(text) || strchr(text, '\n'))
		return "it holds a line end or an invisible character";

	g_autofree char *copy = g_strstrip(g_strdup(text));
	char *bracket = g_str_has_suffix(copy, ">") ? strrchr(copy, '<') : NULL;

	if (!bracket) {
		address->mailbox = g_steal_pointer(&copy);
		return mailbox_problem(address->mailbox);
	}
	address->mailbox = g_strstrip(g_strndup(bracket + 1, strlen(bracket) - 2));
	*bracket = '\0';

	const char *problem = read_name(&address->name, g_strchomp(copy));

	return problem ? problem : mailbox_problem(address->mailbox);
}

Address *address_parse(const char *text, GError **error)
{
	g_autoptr(Address) address = g_new0(Address, 1);
	const char *problem = read_address(address, text);

	if (!problem)
		return g_steal_pointer(&address);

	g_autofree char *shown = text_line(text, SHOWN);

	error_set(error, ERROR_INVALID, "\"%s\" is not an address: %s", shown, problem);
	return NULL;
}

/* The length up to the first comma outside double quotes. */
static size_t first_length(const char *list)
{
	bool is_quoted = false;
	const char *at = list;

	for (; *at && (is_quoted || *at != ','); at++) {
		if (*at == '"')
			is_quoted = !is_quoted;
		else if (is_quoted && *at == '\\' && at[1])
			at++;
	}
	return (size_t)(at - list);
}

bool address_parse_list(GPtrArray *addresses, const char *text, GError **error)
{
	while (*(text += strspn(text, ", \t"))) {
		size_t length = first_length(text);
		g_autofree char *first = g_strndup(text, length);
		Address *address = address_parse(first, error);

		if (!address)
			return false;
		g_ptr_array_add(addresses, address);
		text += length;
	}
	return true;
}

char *address_format(const Address *address)
{
	const char *name = address->name;

	if (text_is_blank(name))
		return g_strdup(address->mailbox);
	if (!strpbrk(name, "()<>[]:;@\\,\"\t") && name[0] != ' ' && !g_str_has_suffix(name, " "))
		return g_strdup_printf("%s <%s>", name, address->mailbox);

	g_autoptr(GString) escaped = g_string_new(name);

	g_string_replace(escaped, "\\", "\\\\", 0);
	g_string_replace(escaped, "\"", "\\\"", 0);
	return g_strdup_printf("\"%s\" <%s>", escaped->str, address->mailbox);
}

char *address_format_list(const GPtrArray *addresses)
{
	GString *list = g_string_new(NULL);

	for (guint i = 0; i < addresses->len; i++) {
		g_autofree char *one = address_format(addresses->pdata[i]);

		g_string_append_printf(list, "%s%s", i ? ", " : "", one);
	}
	return g_string_free(list, false);
}
