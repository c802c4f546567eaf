#include "net/connection.h"

#include "base/url.h"

enum {
	CONNECT_SECONDS = 15,
};

CURL *connection_new(const char *url, const char *const *schemes, const char *ca, GError **error)
{
	if (!url_check(url, schemes, error))
		return NULL;

	CURL *curl = curl_easy_init();

	if (!curl) {
		error_set(error, ERROR_FAILED, "cannot start libcurl");
		return NULL;
	}
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	if (url_is_loopback(url))
		curl_easy_setopt(curl, CURLOPT_PROXY, "");
	if (ca) {
		curl_easy_setopt(curl, CURLOPT_CAINFO, ca);
		curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
	return curl;
}

static const char *cure(CURLcode result)
{
	switch (result) {
	case CURLE_PEER_FAILED_VERIFICATION:
		return "; check the host's name, or name its certificate's file in `ca`";
	case CURLE_USE_SSL_FAILED:
		return "; TLS is required, so use a port that offers it";
	case CURLE_RECV_ERROR:
		return "; the connection was lost";
	default:
		return "";
	}
}

bool connection_perform(CURL *curl, GError **error)
{
	char detail[CURL_ERROR_SIZE] = "";

	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);

	CURLcode result = curl_easy_perform(curl);

	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
	return result == CURLE_OK ||
	       fail(error, ERROR_FAILED, "%s%s", *detail ? detail : curl_easy_strerror(result),
		    cure(result));
}
