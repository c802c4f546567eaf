#include "source/identity.h"

#include "source/mail.h"

#include <string.h>
#include <time.h>

enum {
	TIME_LIMIT = 200,
};

static const char *find_field(const char *header, const char *name)
{
	size_t length = strlen(name);

	for (const char *line = header; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (g_ascii_strncasecmp(line, name, length) == 0 && line[length] == ':')
			return line + length + 1;
	}
	return NULL;
}

char *identity_field(const char *header, const char *name, bool squeezed)
{
	const char *at = find_field(header, name);
	GString *value = at ? g_string_new(NULL) : NULL;

	for (; at && *at && (*at != '\n' || at[1] == ' ' || at[1] == '\t'); at++)
		if (!squeezed || !g_ascii_isspace(*at))
			g_string_append_c(value, *at);
	return value ? g_string_free(value, false) : NULL;
}

static int month_named(const char *word)
{
	static const char names[] = "janfebmaraprmayjunjulaugsepoctnovdec";

	for (size_t i = 0; i < 12 && strlen(word) == 3; i++)
		if (g_ascii_strncasecmp(word, names + 3 * i, 3) == 0)
			return (int)i;
	return -1;
}

/* The value of exactly `count` digits, or -1. */
static int digits(const char *text, size_t count)
{
	int value = 0;

	if (strspn(text, "0123456789") != count)
		return -1;
	for (size_t i = 0; i < count; i++)
		value = value * 10 + text[i] - '0';
	return value;
}

typedef struct {
	struct tm parts;
	bool has_offset;
	int offset;
} Time;

static void read_word(Time *time, const char *word)
{
	struct tm *parts = &time->parts;
	const char *colon = strchr(word, ':');
	int hour = MAX(digits(word, 1), digits(word, 2));

	if (colon && hour >= 0 && digits(colon + 1, 2) >= 0 && parts->tm_hour < 0) {
		parts->tm_hour = hour;
		parts->tm_min = digits(colon + 1, 2);
		parts->tm_sec = colon[3] == ':' ? MAX(digits(colon + 4, 2), 0) : 0;
	} else if (hour >= 0 && !parts->tm_mday) {
		parts->tm_mday = hour;
	} else if (digits(word, 4) >= 1970 && !parts->tm_year) {
		parts->tm_year = digits(word, 4) - 1900;
	} else if ((*word == '+' || *word == '-') && digits(word + 1, 4) >= 0) {
		int both = digits(word + 1, 4);

		time->has_offset = true;
		time->offset = (both / 100 * 3600 + both % 100 * 60) * (*word == '-' ? -1 : 1);
	} else if (parts->tm_mon < 0) {
		parts->tm_mon = month_named(word);
	} else if (g_str_equal(word, "GMT") || g_str_equal(word, "UTC")) {
		time->has_offset = true;
	}
}

gint64 identity_time(const char *text)
{
	Time time = { .parts = { .tm_hour = -1, .tm_mon = -1, .tm_isdst = -1 } };
	char copy[TIME_LIMIT], *rest = NULL;

	g_strlcpy(copy, text ? text : "", sizeof(copy));
	/* 04-Jan-2027 */
	for (char *at = copy; *at; at++)
		if (*at == '-' && at > copy && g_ascii_isalnum(at[-1]))
			*at = ' ';
	for (const char *word = strtok_r(copy, " ,\t\r\n", &rest); word;
	     word = strtok_r(NULL, " ,\t\r\n", &rest))
		read_word(&time, word);
	if (time.parts.tm_hour < 0 || time.parts.tm_mon < 0 || !time.parts.tm_mday ||
	    !time.parts.tm_year)
		return 0;

	gint64 seconds = time.has_offset ? timegm(&time.parts) - time.offset : mktime(&time.parts);

	return MAX(seconds, 1);
}

static void add_part(GChecksum *identity, const char *text)
{
	g_checksum_update(identity, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* A Message-ID alone would not do: some programs give every mail the same one. */
GChecksum *identity_begin(bool *needs_body, const char *source, const char *header)
{
	static const char *const names[] = { "Message-ID", "Date", "From", "To", "Subject" };
	GChecksum *identity = g_checksum_new(G_CHECKSUM_SHA256);

	add_part(identity, source);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *value = identity_field(header, names[i], true);

		if (i == 0)
			*needs_body = !value || !*value;
		add_part(identity, value ? value : "");
	}
	return identity;
}

/* Without what saving it again can change: line ends, and the quoting of From lines. */
void identity_add_body(GChecksum *identity, const char *bytes, size_t size)
{
	for (size_t start = 0, end = 0; end <= size; end++) {
		if (end < size && bytes[end] != '\r' && bytes[end] != '\n' && bytes[end] != '>')
			continue;
		g_checksum_update(identity, (const guchar *)bytes + start, (gssize)(end - start));
		start = end + 1;
	}
}

char *identity_finish(GChecksum *identity)
{
	return g_strndup(g_checksum_get_string(identity), MAIL_ID_DIGITS);
}
