#include "fetch/imap_folder.h"

#include <string.h>

void folder_clear(Folder *folder)
{
	g_clear_pointer(&folder->session, session_free);
	g_clear_pointer(&folder->validity, g_free);
}

static void append_utf7(GString *name, const char *text, size_t size)
{
	gsize length = 0;
	g_autofree char *wide =
		g_convert(text, (gssize)size, "UTF-16BE", "UTF-8", NULL, &length, NULL);
	g_autofree char *coded = g_base64_encode((const guchar *)wide, length);

	g_string_append_printf(name, "&%.*s-", (int)strcspn(coded, "="),
			       g_strdelimit(coded, "/", ','));
}

/* IMAP spells a folder's name in a UTF-7 of its own (RFC 3501, 5.1.3). */
static char *examine_command(const char *name)
{
	GString *command = g_string_new("EXAMINE \"");

	while (*name) {
		size_t odd = 0;

		while (name[odd] && !g_ascii_isprint(name[odd]))
			odd++;
		if (odd)
			append_utf7(command, name, odd);
		else
			g_string_append_printf(command, "%s%c%s", strchr("\"\\", *name) ? "\\" : "",
					       *name, *name == '&' ? "-" : "");
		name += MAX(odd, 1);
	}
	return g_string_free(g_string_append_c(command, '"'), false);
}

static void hear_state(const Reply *reply, void *data)
{
	Folder *folder = data;
	char *rest;
	gint64 number = g_ascii_strtoll(reply->text, &rest, 10);

	if (g_ascii_strcasecmp(rest, " EXISTS") == 0)
		folder->count = number;
	else if (!folder->validity && reply_after(reply, "UIDVALIDITY"))
		folder->validity =
			g_strdup_printf("%" G_GINT64_FORMAT, reply_number(reply, "UIDVALIDITY"));
}

bool folder_open(Folder *out, const json_t *settings, GError **error)
{
	const char *name = json_get_text(settings, "folder");
	g_autofree char *command = examine_command(name);

	*out = (Folder){ .session = session_open(settings, error), .count = -1 };
	if (!out->session)
		return false;
	if (!session_ask(out->session, command, hear_state, out, error))
		return fail_prefix(error, "cannot open the folder %s: ", name);
	return (out->count >= 0 && out->validity) ||
	       fail(error, ERROR_FAILED, "the server gave no size or no UIDVALIDITY for %s", name);
}

static void hear_uids(const Reply *reply, void *data)
{
	GArray **uids = data;
	char *rest;

	if (g_ascii_strncasecmp(reply->text, "SEARCH", 6) != 0)
		return;
	if (!*uids)
		*uids = g_array_new(false, false, sizeof(gint64));
	for (gint64 uid = g_ascii_strtoll(reply->text + 6, &rest, 10); uid > 0;
	     uid = g_ascii_strtoll(rest, &rest, 10))
		g_array_append_val(*uids, uid);
}

static int compare_uids(const void *first, const void *second)
{
	gint64 a = *(const gint64 *)first, b = *(const gint64 *)second;

	return (a > b) - (a < b);
}

GArray *folder_search(const Folder *folder, const char *query, GError **error)
{
	g_autofree char *command = g_strconcat("UID SEARCH ", query, NULL);
	g_autoptr(GArray) uids = NULL;

	if (!session_ask(folder->session, command, hear_uids, &uids, error))
		return NULL;
	/* Some servers leave the line out when nothing matches. */
	if (!uids)
		return g_array_new(false, false, sizeof(gint64));
	g_array_sort(uids, compare_uids);
	return g_steal_pointer(&uids);
}

typedef struct {
	gint64 uid;
	GBytes *bytes;
} Download;

static void hear_section(const Reply *reply, void *data)
{
	Download *download = data;

	if (reply->section && !download->bytes && reply_number(reply, "UID") == download->uid)
		download->bytes = g_bytes_new(reply->section->str, reply->section->len);
}

bool folder_read(GBytes **out, const Folder *folder, gint64 uid, const char *section,
		 GError **error)
{
	g_autofree char *query = g_strdup_printf("UID %" G_GINT64_FORMAT, uid);
	g_autofree char *command =
		g_strdup_printf("UID FETCH %" G_GINT64_FORMAT " (UID BODY.PEEK[%s])", uid, section);
	g_autoptr(GError) local = NULL;
	Download download = { .uid = uid };
	bool is_given = session_ask(folder->session, command, hear_section, &download, &local);
	g_autoptr(GBytes) bytes = download.bytes;

	*out = is_given ? g_steal_pointer(&bytes) : NULL;
	if (*out)
		return true;
	if (local && !error_is(local, ERROR_INVALID))
		return fail_with(error, &local);

	g_autoptr(GArray) found = folder_search(folder, query, error);

	return found && (!found->len ||
			 fail(error, ERROR_INVALID, "cannot download the mail with %s: %s", query,
			      local ? local->message : "the server sent nothing for it"));
}
