/* Writes a table's items as a JSON array, one to a line, within the limits. */
#pragma once
#include "base/json.h"

typedef struct {
	GString *json;
	size_t count, values;
	bool is_in_item;
} Items;

void items_add_value(Items *items, const char *name, const char *value);
bool items_end_item(Items *items, GError **error);
void items_end(Items *items);

/* The formats. Each may change `text`, and takes the settings of the source. */
bool items_from_csv(Items *items, char *text, const json_t *settings, GError **error);
bool items_from_json(Items *items, char *text, const json_t *settings, GError **error);
