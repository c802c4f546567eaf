#include "base/url.h"

#include <arpa/inet.h>

bool url_is_loopback(const char *url)
{
	g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
	const char *host = uri ? g_uri_get_host(uri) : NULL;
	struct in_addr v4;
	struct in6_addr v6;

	if (!host)
		return false;
	if (inet_pton(AF_INET, host, &v4) == 1)
		return ntohl(v4.s_addr) >> 24 == 127;
	if (inet_pton(AF_INET6, host, &v6) == 1)
		return IN6_IS_ADDR_LOOPBACK(&v6);
	return g_ascii_strcasecmp(host, "localhost") == 0;
}

/* Messages leave the URL out: it may hold the very password that is being refused. */
bool url_check(const char *url, const char *const *schemes, GError **error)
{
	g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);

	if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) ||
	    !g_strv_contains(schemes, g_uri_get_scheme(uri))) {
		g_autofree char *list = g_strjoinv(":// or ", (char **)schemes);

		return fail(error, ERROR_INVALID, "the URL must be %s:// and a host", list);
	}
	if (g_uri_get_userinfo(uri))
		return fail(
			error, ERROR_INVALID,
			"the URL holds a login; keep it out of git with: reeve secret set NAME");
	if (g_str_equal(g_uri_get_scheme(uri), "http") && !url_is_loopback(url))
		return fail(error, ERROR_INVALID,
			    "TLS is required except to loopback; use https://");
	return true;
}
