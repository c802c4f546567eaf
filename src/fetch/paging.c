#include "fetch/paging.h"

#include <string.h>

static char *with_parameter(const char *url, const char *name, const char *value)
{
	size_t length = strcspn(url, "?#");
	const char *rest = url + length + (url[length] == '?');
	g_autofree char *query = g_strndup(rest, strcspn(rest, "#"));
	g_auto(GStrv) pairs = g_strsplit(query, "&", -1);
	GString *out = g_string_append_c(g_string_new_len(url, (gssize)length), '?');

	for (char **pair = pairs; *pair; pair++) {
		g_autofree char *key = g_uri_unescape_segment(*pair, strchrnul(*pair, '='), NULL);

		if (g_strcmp0(key, name) != 0)
			g_string_append_printf(out, "%s&", *pair);
	}
	g_string_append_uri_escaped(out, name, NULL, false);
	g_string_append_c(out, '=');
	g_string_append_uri_escaped(out, value, NULL, false);
	return g_string_free(out, false);
}

static bool is_numbered(const json_t *settings)
{
	return json_get_text(settings, "param") && !json_get_text(settings, "cursor");
}

static char *numbered_page(const json_t *settings, gint64 index)
{
	g_autofree char *number =
		g_strdup_printf("%" G_GINT64_FORMAT, json_get_int(settings, "first") + index);

	return with_parameter(json_get_text(settings, "url"), json_get_text(settings, "param"),
			      number);
}

char *paging_first(const json_t *settings)
{
	return is_numbered(settings) ? numbered_page(settings, 0)
				     : g_strdup(json_get_text(settings, "url"));
}

static char *next_link(const char *links)
{
	g_autoptr(GRegex) form = g_regex_new("<([^<>]*)>[^<]*;\\s*rel\\s*=\\s*(\"([^\"]*\\s)?next("
					     "\\s[^\"]*)?\"|next\\s*([,;]|$))",
					     G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(form, links, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* NULL for what is absent, null, false or empty. */
static char *text_at(const Document *body, const char *path)
{
	json_t *value = document_find(body, path);
	g_autofree char *text = document_text(body, value);

	return *text && !json_is_false(value) ? g_steal_pointer(&text) : NULL;
}

static int port_of(GUri *uri)
{
	if (g_uri_get_port(uri) >= 0)
		return g_uri_get_port(uri);
	return g_str_equal(g_uri_get_scheme(uri), "https") ? 443 : 80;
}

/* The address is put together again from the source's own scheme, host and port, so that no
 * difference between two URL parsers can send the secret elsewhere. */
static char *resolve(const char *reference, const char *current, GError **error)
{
	const GUriFlags flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED;
	g_autoptr(GUri) base = g_uri_parse(current, flags, NULL);
	g_autoptr(GUri) next = base ? g_uri_parse_relative(base, reference, flags, NULL) : NULL;

	if (next && g_uri_get_host(next) &&
	    g_str_equal(g_uri_get_scheme(next), g_uri_get_scheme(base)) &&
	    g_ascii_strcasecmp(g_uri_get_host(next), g_uri_get_host(base)) == 0 &&
	    port_of(next) == port_of(base))
		return g_uri_join(flags, g_uri_get_scheme(base), NULL, g_uri_get_host(base),
				  g_uri_get_port(base), g_uri_get_path(next), g_uri_get_query(next),
				  NULL);
	error_set(error, ERROR_INVALID,
		  "the next page is not at the scheme, host and port of url:, so it was not asked "
		  "for; mend url:, or set paging: to a cursor or page numbers");
	return NULL;
}

/* A missing or misspelt `paging` must not pass for a short list. */
static bool check_last(const Page *page, const json_t *settings, GError **error)
{
	static const char *const signs[] = {
		"has_more",	   "hasMore",	      "next",	       "next_page",  "next_cursor",
		"nextCursor",	   "next_page_token", "nextPageToken", "links.next", "paging.next",
		"@odata.nextLink",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
		g_autofree char *text = text_at(page->body, signs[i]);

		if (text && !json_says(settings, "items", signs[i]))
			return fail(error, ERROR_INVALID,
				    "its \"%s\" says that more pages follow; say how to reach them "
				    "in paging:",
				    signs[i]);
	}
	return true;
}

bool paging_next(char **out, const Page *page, const json_t *settings, GError **error)
{
	const char *cursor = json_get_text(settings, "cursor");
	const char *path = cursor ? cursor : json_get_text(settings, "next");

	*out = NULL;
	if (is_numbered(settings)) {
		*out = page->items ? numbered_page(settings, page->index + 1) : NULL;
		return true;
	}

	g_autofree char *next = path ? text_at(page->body, path) : next_link(page->links);

	if (!next)
		return (path && document_find(page->body, path)) ||
		       check_last(page, settings, error);
	*out = cursor ? with_parameter(json_get_text(settings, "url"),
				       json_get_text(settings, "param"), next)
		      : resolve(next, page->url, error);
	return *out != NULL;
}
