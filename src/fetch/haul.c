#include "fetch/haul.h"

#include "base/secret.h"
#include "base/text.h"
#include "source/table_json.h"
#include "source/table_limits.h"

#include <string.h>

enum {
	PAGE_LIMIT = 5000,
};

Haul haul_begin(const Errand *errand, const char *secret)
{
	return (Haul){ .errand = errand,
		       .secret = secret,
		       .lines = g_string_new(NULL),
		       .pages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
}

void haul_clear(Haul *haul)
{
	g_string_free(haul->lines, true);
	g_hash_table_unref(haul->pages);
}

/* As JSON spells it. Of a value such as "Bearer KEY", a server would repeat the last word. */
static char *hide_secret(const char *item, const char *secret)
{
	if (!secret)
		return g_strdup(item);

	g_autoptr(GString) quoted = g_string_new(NULL);
	const char *space = strchr(secret, ' ');

	document_quote(quoted, space ? space + 1 : secret);
	g_string_truncate(quoted, quoted->len - 1);
	return secret_mask(item, quoted->str + 1);
}

void haul_add(Haul *haul, const char *item)
{
	g_autofree char *line = hide_secret(item, haul->secret);

	if ((gint64)haul->count >= json_get_int(haul->errand->settings, "max_items") ||
	    haul->lines->len + strlen(line) >= TABLE_BYTES)
		haul->is_truncated = true;
	if (haul->is_truncated)
		return;
	g_string_append_c(g_string_append(haul->lines, line), '\n');
	haul->count++;
}

bool haul_wants(Haul *haul, const char *page, GError **error)
{
	if (page && g_hash_table_size(haul->pages) == PAGE_LIMIT)
		haul->is_truncated = true;
	if (!page || haul->is_truncated)
		return false;
	return g_hash_table_add(haul->pages, text_hash(32, page, NULL)) ||
	       fail(error, ERROR_FAILED, "page %u leads back to an earlier page",
		    g_hash_table_size(haul->pages));
}

json_t *haul_end(const Haul *haul, GError **error)
{
	g_autofree char *path = g_build_filename(haul->errand->cache, "table", NULL);

	if (!file_write(AT_FDCWD, path, haul->lines->str, haul->lines->len, 0600, error))
		return NULL;
	return json_pack("{s:b}", "truncated", haul->is_truncated);
}
