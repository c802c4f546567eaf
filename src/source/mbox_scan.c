#include "source/mbox_scan.h"

#include "source/identity.h"

#include <string.h>

enum {
	PIECE = 64 * KIB,
	HEADER_LIMIT = MIB,
	ENVELOPE_LIMIT = 1000,
	THUNDERBIRD_DELETED = 0x8,
};

typedef struct {
	GPtrArray *mails;
	const char *source;
	gint64 otherwise;
	gint64 position;
	size_t blank; /* the length of the line before, if it was empty */
	bool is_mid_line;

	/* The message in hand. */
	gint64 start, delivered;
	GString *header;
	GChecksum *identity; /* from the end of the header */
	bool needs_body;
} Scan;

static void scan_clear(Scan *scan)
{
	g_string_free(scan->header, true);
	g_clear_pointer(&scan->identity, g_checksum_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

/* A mail that was copied here has the time of the copy on its From line, so Received goes first. */
static gint64 find_arrival(const Scan *scan)
{
	g_autofree char *received = identity_field(scan->header->str, "Received", false);
	gint64 time = identity_time(received && strchr(received, ';') ? strrchr(received, ';') + 1
								      : NULL);

	if (time || scan->delivered)
		return time ? time : scan->delivered;

	g_autofree char *date = identity_field(scan->header->str, "Date", false);

	time = identity_time(date);
	return time ? time : scan->otherwise;
}

/* Thunderbird keeps deleted mail until it compacts, and IMAP servers keep notes in a first one. */
static bool is_real(const Scan *scan)
{
	g_autofree char *status = identity_field(scan->header->str, "X-Mozilla-Status", true);
	g_autofree char *notes =
		scan->mails->len ? NULL : identity_field(scan->header->str, "X-IMAP", true);

	return !notes && !(status && g_ascii_strtoull(status, NULL, 16) & THUNDERBIRD_DELETED);
}

static void end_header(Scan *scan)
{
	if (!scan->identity)
		scan->identity = identity_begin(&scan->needs_body, scan->source, scan->header->str);
}

static void end_message(Scan *scan)
{
	if (!scan->start)
		return;
	end_header(scan);
	if (scan->header->len && is_real(scan)) {
		Mail *mail = mails_add(scan->mails, identity_finish(scan->identity));

		mail->offset = scan->start;
		mail->size = scan->position - (gint64)scan->blank - scan->start;
		mail->arrived = find_arrival(scan);
	}
	g_clear_pointer(&scan->identity, g_checksum_free);
	g_string_truncate(scan->header, 0);
}

/* Not every writer quotes "From " in a body, so the line must also have a time. Thunderbird may
 * write the word alone. */
static bool is_envelope(gint64 *time, const Scan *scan, const char *line, size_t size)
{
	if (scan->is_mid_line || size < 5 || size > ENVELOPE_LIMIT || memcmp(line, "From ", 5) != 0)
		return false;

	g_autofree char *rest = g_strstrip(g_strndup(line + 5, size - 5));

	*time = identity_time(strchr(rest, ' '));
	return *time || (!*rest && (scan->blank || !scan->start));
}

static bool take_line(Scan *scan, const char *line, size_t size, GError **error)
{
	bool is_whole = line[size - 1] == '\n';
	bool is_blank =
		!scan->is_mid_line && is_whole && (size == 1 || (size == 2 && *line == '\r'));
	gint64 time;

	if (is_envelope(&time, scan, line, size)) {
		end_message(scan);
		scan->start = scan->position + (gint64)size;
		scan->delivered = time;
	} else if (!scan->start) {
		if (!is_blank)
			return fail(error, ERROR_FAILED,
				    "it is not an mbox: it does not begin with a From line");
	} else if (is_blank) {
		end_header(scan);
	} else if (!scan->identity && scan->header->len < HEADER_LIMIT) {
		g_string_append_len(scan->header, line, (gssize)size);
	} else if (scan->identity && scan->needs_body) {
		identity_add_body(scan->identity, line, size);
	}
	scan->position += (gint64)size;
	scan->blank = is_blank ? size : 0;
	scan->is_mid_line = !is_whole;
	return mails_check_count(scan->mails->len, error);
}

bool mbox_scan(GPtrArray *mails, FILE *file, const char *source, gint64 otherwise,
	       bool without_last, GError **error)
{
	g_auto(Scan) scan = { .mails = mails,
			      .source = source,
			      .otherwise = otherwise,
			      .header = g_string_new(NULL) };
	g_autofree char *buffer = g_malloc(PIECE);
	size_t held = 0;

	for (size_t got; (got = fread(buffer + held, 1, PIECE - held, file));) {
		char *at = buffer, *end = buffer + held + got;

		for (char *stop; (stop = memchr(at, '\n', (size_t)(end - at))); at = stop + 1)
			if (!take_line(&scan, at, (size_t)(stop + 1 - at), error))
				return false;
		held = (size_t)(end - at);
		memmove(buffer, at, held);
		if (held == PIECE && !take_line(&scan, buffer, held, error))
			return false;
		held %= PIECE;
	}
	if (ferror(file))
		return fail_errno(error, "read it");
	/* Half a line may be the start of a first From line. */
	if (held && (scan.start || !without_last) && !take_line(&scan, buffer, held, error))
		return false;
	if (!without_last)
		end_message(&scan);
	return mails_check_count(mails->len, error);
}
