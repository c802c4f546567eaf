#include "office/source.h"

void source_read_table(Source *source G_GNUC_UNUSED, const Fields *fields)
{
	field_problem(fields, "kind", "this version of Reeve cannot fetch that kind");
}
