#include "base/error.h"

#include <errno.h>

GQuark error_domain(void)
{
	return g_quark_from_static_string("reeve");
}

bool error_is(const GError *error, ErrorCode code)
{
	return g_error_matches(error, REEVE_ERROR, (int)code);
}

void error_set(GError **error, ErrorCode code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(REEVE_ERROR, (int)code, format, arguments));
	va_end(arguments);
}

void error_set_errno(GError **error, const char *format, ...)
{
	int number = errno;
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *action = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	error_set(error, number == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILED, "cannot %s: %s", action,
		  g_strerror(number));
}
