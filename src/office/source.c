#include "office/source.h"

static void *source_parse(const Fields *fields, const void *context G_GNUC_UNUSED)
{
	Source *source = g_new0(Source, 1);

	source->name = g_strdup(fields->map->key);
	fields_require(fields, WORDS("kind"));
	if (field_choice(fields, "kind", WORDS("maildir"), -1) < 0)
		return source;
	fields_allow(fields, WORDS("kind", "path", "trusted", "public", "min_items", "max_age"),
		     NULL);
	fields_require(fields, WORDS("path"));
	source->path = field_path(fields, "path");
	source->trusted = field_bool(fields, "trusted");
	source->public = field_bool(fields, "public");
	source->min_items = field_number(fields, "min_items", 0, G_MAXINT32, 0);
	source->max_age = field_duration(fields, "max_age", 0);
	return source;
}

static void source_free(void *pointer)
{
	Source *source = pointer;

	g_free(source->name);
	g_free(source->path);
	g_free(source);
}

const CatalogKind source_kind = {
	.path = "policies/sources.yaml",
	.noun = "source",
	.example = "{kind: maildir, path: ~/Maildir}",
	.parse = source_parse,
	.free = source_free,
};
