#include "office/switch.h"

#include "base/clock.h"
#include "base/json.h"
#include "office/field.h"

Switch switch_read(const Files *files, const char *file, GTimeZone *zone, GPtrArray *problems)
{
	g_autofree char *path = g_strconcat("arm/", file, NULL);

	/* As nearly every component's pause is. */
	if (files->tree && files_kind(files, path) == PATH_ABSENT)
		return (Switch){ 0 };

	g_autoptr(GPtrArray) found = problems_new();
	g_autoptr(Node) root = files_yaml(files, path, found);
	Fields fields = { .map = root, .path = path, .problems = found };
	Switch state = { .exists = root || found->len };
	GError *error = NULL;

	fields_allow(&fields, WORDS("until", "reason"));

	const char *until = field_peek(&fields, "until");

	/* Zero means no end, so a time that early must still count as past. */
	if (until && clock_parse_time(&state.until, until, zone, &error))
		state.until = MAX(state.until, 1);
	field_take_error(&fields, "until", &error);
	state.broken = found->len > 0;
	if (problems)
		problems_extend(problems, found);
	return state;
}

char *switch_format(gint64 until, const char *reason)
{
	GString *text = g_string_new(NULL);

	if (until) {
		g_autofree char *time = clock_format(until);

		g_string_append_printf(text, "until: %s\n", time);
	}
	if (reason) {
		g_autoptr(json_t) value = json_text(reason);
		g_autofree char *quoted = json_line(value);

		g_string_append_printf(text, "reason: %s\n", quoted);
	}
	return g_string_free(text, false);
}
