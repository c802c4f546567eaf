/* The rule for every address that Reeve connects to: TLS, except to this machine. */
#pragma once
#include "base/error.h"

/* Whether the URL's host is localhost or a loopback address. */
bool url_is_loopback(const char *url);
/* Accepts one of `schemes` with a host and no credentials, and `http` only to loopback. */
bool url_check(const char *url, const char *const *schemes, GError **error);
