#include "source/fetch.h"

#include "base/clock.h"
#include "base/process.h"
#include "office/field.h"
#include "sandbox/walk.h"
#include "source/parser.h"

#include <string.h>

enum {
	BATCH_BYTES = 200 * MIB,
	PARSED_FILES = 60000,
	PARSED_BYTES = 512 * MIB,
};

static GTree *run_parser(const char *spool, GError **error)
{
	g_autoptr(Sandbox) sandbox = parser_run("mail", spool, error);

	if (!sandbox)
		return NULL;
	return walk_collect(
		sandbox_out(sandbox),
		(Allowance){ .label = "/out", .files = PARSED_FILES, .bytes = PARSED_BYTES },
		error);
}

static GTree *parse_into(const char *folder, const char *spool, GError **error)
{
	g_autoptr(GTree) files = run_parser(spool, error);

	if (!file_remove(AT_FDCWD, spool, files ? error : NULL) || !files ||
	    !file_make_folder(folder, error))
		return NULL;
	for (GTreeNode *node = g_tree_node_first(files); node; node = g_tree_node_next(node)) {
		g_autofree char *path = g_build_filename(folder, g_tree_node_key(node), NULL);
		GBytes *content = g_tree_node_value(node);

		if (!file_write(AT_FDCWD, path, g_bytes_get_data(content, NULL),
				g_bytes_get_size(content), 0600, error))
			return NULL;
	}
	return g_steal_pointer(&files);
}

static bool empty_spool(const char *spool, GError **error)
{
	return file_remove(AT_FDCWD, spool, error) && file_make_folder(spool, error);
}

bool fetch_spool(Listing *listing, Mail *mail, const char *spool, GError **error)
{
	g_autoptr(GPtrArray) wanted = g_ptr_array_new();

	g_ptr_array_add(wanted, mail);
	return empty_spool(spool, error) && listing_copy(listing, wanted, NULL, spool, error);
}

json_t *fetch_one(const Mail *mail, const char *folder, const char *spool, GError **error)
{
	g_autoptr(GTree) files = parse_into(folder, spool, error);
	g_autofree char *name = g_strconcat(mail->id, ".json", NULL);
	GBytes *parsed = files ? g_tree_lookup(files, name) : NULL;
	g_autoptr(json_t) fields = parsed ? json_parse_bytes(parsed, name, error) : NULL;
	const char *cause = json_get_text(fields, "error");
	g_autofree char *time = clock_format(mail->arrived);
	g_autofree char *name_for_people =
		mail->path ? g_strdup(mail->path) : g_strconcat("that arrived at ", time, NULL);

	if (json_get_text(fields, "from"))
		return g_steal_pointer(&fields);
	if (fields || (files && !parsed))
		error_set(error, ERROR_INVALID, "cannot read the mail %s: %s", name_for_people,
			  cause ? cause : "the parser gave nothing");
	return NULL;
}

static GPtrArray *choose_newest(const Listing *listing)
{
	GPtrArray *chosen = g_ptr_array_new();
	gint64 size = 0;

	listing_date(listing, listing->mails);
	for (guint i = listing->mails->len;
	     i-- > 0 && chosen->len < FETCH_LIMIT && size < BATCH_BYTES;) {
		Mail *mail = listing->mails->pdata[i];

		g_ptr_array_add(chosen, mail);
		size += mail->size <= MAIL_BYTES_LIMIT ? mail->size : 0;
	}
	return chosen;
}

bool fetch_all(const Source *source, const char *cache, const char *folder, const char *spool,
	       GError **error)
{
	g_auto(Listing) listing = { 0 };
	guint left_out = 0, gone = 0;

	if (!listing_take(&listing, source, &(Scope){ .cache = cache, .newest = FETCH_LIMIT },
			  error))
		return false;

	g_autoptr(GPtrArray) chosen = choose_newest(&listing);

	/* One deleted or oversized mail must not blind the whole source. */
	if (!empty_spool(spool, error) || !listing_copy(&listing, chosen, &left_out, spool, error))
		return false;
	for (guint i = 0; i < chosen->len; i++)
		gone += ((Mail *)chosen->pdata[i])->is_gone;

	guint all = listing.mails->len + listing.unlisted - gone;
	guint taken = chosen->len - MIN(left_out + gone, chosen->len);
	g_autoptr(GTree) files = parse_into(folder, spool, error);
	g_autofree char *path = g_build_filename(folder, "truncated", NULL);
	g_autofree char *note = g_strdup_printf(
		"truncated: only the newest %u of %u messages are here\n", taken, all);

	return files &&
	       (taken == all || file_write(AT_FDCWD, path, note, strlen(note), 0600, error));
}
