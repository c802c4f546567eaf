#include "office/source.h"

void source_read_mail(Source *source, const Fields *fields)
{
	fields_allow(fields, WORDS(SOURCE_KEYS, "path"), NULL);
	fields_require(fields, WORDS("path"));
	source->path = field_path(fields, "path");
	source->place = g_strdup(source->path);
}
