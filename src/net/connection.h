/* What every use of libcurl shares. */
#pragma once
#include "base/error.h"

#include <curl/curl.h>

typedef struct curl_slist CurlList;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CurlList, curl_slist_free_all)

/* A handle for a URL that passes url_check. It verifies certificates, against the file `ca` alone
 * when that is not NULL, and never reaches loopback through a proxy. */
CURL *connection_new(const char *url, const char *const *schemes, const char *ca, GError **error);
/* Runs one transfer. A failure's message may name the host, never the rest of the URL. */
bool connection_perform(CURL *curl, GError **error);
