#include "fetch/kind.h"

json_t *imap_fetch(const Errand *errand G_GNUC_UNUSED, GError **error)
{
	error_set(error, ERROR_FAILED, "this version of Reeve cannot fetch that kind");
	return NULL;
}
