#include "source/fetcher.h"

#include "base/clock.h"
#include "base/process.h"
#include "office/field.h"

enum {
	/* Less than a guard allows one of its worker's steps, so that the source gets the blame. */
	FETCH_SECONDS = 4 * MINUTE,
};

json_t *fetcher_call(const Source *source, const json_t *wishes, const char *cache, GError **error)
{
	g_autofree char *program = process_sibling("reeve-fetch");
	g_autoptr(json_t) order = json_pack("{s:s, s:s, s:O, s:O*}", "name", source->name, "kind",
					    source_kind_names[source->kind], "settings",
					    source->settings, "wishes", wishes);
	g_autofree char *input = json_line(order);
	g_autofree char *output = process_capture(
		&(Spawn){ .argv = WORDS(program, cache), .seconds = FETCH_SECONDS }, input, error);

	return output ? json_parse(output, strlen(output), "reeve-fetch's answer", error) : NULL;
}
