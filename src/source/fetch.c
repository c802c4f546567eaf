#include "source/fetch.h"

#include "base/process.h"
#include "office/field.h"
#include "sandbox/sandbox.h"
#include "sandbox/walk.h"

#include <string.h>

enum {
	MAIL_LIMIT = 50 * MIB,
	BATCH_BYTES = 200 * MIB,
	PARSED_FILES = 60000,
	PARSED_BYTES = 512 * MIB,
	PARSER_MEMORY = 1536 * MIB,
	PARSER_PROCESSES = 16,
};

static bool spool_mail(const Mail *mail, const char *spool, size_t *size, GError **error)
{
	g_autoptr(GBytes) raw = file_read(AT_FDCWD, mail->path, MAIL_LIMIT, error);
	g_autofree char *copy = g_build_filename(spool, mail->id, NULL);

	if (!raw)
		return false;
	*size += g_bytes_get_size(raw);
	return file_write(AT_FDCWD, copy, g_bytes_get_data(raw, NULL), g_bytes_get_size(raw), 0600,
			  error);
}

static GTree *run_parser(const char *spool, GError **error)
{
	g_auto(Fd) said = process_memory_file("", error);
	SandboxSpec spec = { .argv = WORDS("reeve-parse", "mail", "/in", "/out"),
			     .is_reeves = true,
			     .mounts = &(Mount){ .kind = MOUNT_READ, .from = spool, .to = "/in" },
			     .mount_count = 1,
			     .memory = PARSER_MEMORY,
			     .processes = PARSER_PROCESSES,
			     .report = said,
			     .log = said };
	g_autoptr(Sandbox) sandbox = said < 0 ? NULL : sandbox_start(&spec, error);

	if (!sandbox || !sandbox_wait(sandbox, error))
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

json_t *fetch_one(const Mail *mail, const char *folder, const char *spool, GError **error)
{
	size_t size = 0;

	if (!empty_spool(spool, error) || !spool_mail(mail, spool, &size, error))
		return NULL;

	g_autoptr(GTree) files = parse_into(folder, spool, error);
	g_autofree char *name = g_strconcat(mail->id, ".json", NULL);
	GBytes *parsed = files ? g_tree_lookup(files, name) : NULL;
	g_autoptr(json_t) fields = parsed ? json_parse_bytes(parsed, name, error) : NULL;
	const char *cause = json_get_text(fields, "error");

	if (json_get_text(fields, "from"))
		return g_steal_pointer(&fields);
	if (fields || (files && !parsed))
		error_set(error, ERROR_INVALID, "cannot read the mail %s: %s", mail->path,
			  cause ? cause : "the parser gave nothing");
	return NULL;
}

bool fetch_all(const Source *source, const char *folder, const char *spool, GError **error)
{
	g_autoptr(GPtrArray) mails = maildir_list(source, error);
	size_t size = 0;
	guint taken = 0, gone = 0;

	if (!mails || !empty_spool(spool, error))
		return false;
	maildir_date(mails);
	for (guint i = mails->len; i-- > 0 && taken < FETCH_LIMIT && size < BATCH_BYTES;) {
		g_autoptr(GError) local = NULL;

		/* One deleted or oversized mail must not blind the whole source. */
		if (!maildir_follow(mails->pdata[i], mails, source))
			gone++;
		else if (spool_mail(mails->pdata[i], spool, &size, &local))
			taken++;
		else if (!error_is(local, ERROR_INVALID))
			return fail_with(error, &local);
	}

	g_autoptr(GTree) files = parse_into(folder, spool, error);
	g_autofree char *path = g_build_filename(folder, "truncated", NULL);
	g_autofree char *note =
		g_strdup_printf("truncated: only the newest %u of %u messages are here\n", taken,
				mails->len - gone);

	return files && (taken + gone == mails->len ||
			 file_write(AT_FDCWD, path, note, strlen(note), 0600, error));
}
