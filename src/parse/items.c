#include "parse/items.h"

#include "source/table_json.h"
#include "source/table_limits.h"

static void begin_item(Items *items)
{
	g_string_append(items->json, items->count ? ",\n{" : "[\n{");
	items->is_in_item = true;
}

void items_add_value(Items *items, const char *name, const char *value)
{
	if (items->is_in_item)
		g_string_append_c(items->json, ',');
	else
		begin_item(items);
	document_quote(items->json, name);
	g_string_append_c(items->json, ':');
	document_quote(items->json, value);
	items->values++;
}

bool items_end_item(Items *items, GError **error)
{
	if (!items->is_in_item)
		begin_item(items);
	g_string_append_c(items->json, '}');
	items->is_in_item = false;
	if (++items->count > TABLE_ITEMS)
		return fail(error, ERROR_INVALID,
			    "it has more than the limit of %d items; export fewer", TABLE_ITEMS);
	if (items->values > TABLE_VALUES)
		return fail(error, ERROR_INVALID,
			    "it has more than the limit of %d values; export less", TABLE_VALUES);
	return items->json->len < TABLE_JSON_BYTES ||
	       fail(error, ERROR_INVALID,
		    "as JSON it is larger than the limit of %d MiB; shorten the columns' names",
		    TABLE_JSON_BYTES / MIB);
}

void items_end(Items *items)
{
	g_string_append(items->json, items->count ? "\n]" : "[]");
}
