/* The issues of a GitHub or Gitea repository. */
#include "forge/issues.h"

#include "fetch/haul.h"

/* An issue that is opened during the listing pushes another onto the next page as well. */
static void add_new(Haul *haul, GHashTable *numbers, const json_t *issues)
{
	json_each (issue, issues) {
		g_autofree char *line = json_line(issue);

		if (g_hash_table_add(numbers, json_line(json_object_get(issue, "number"))))
			haul_add(haul, line);
	}
}

json_t *issues_fetch(const Errand *errand, GError **error)
{
	g_autoptr(Store) store = store_open(NULL, error);
	g_autoptr(Forge) forge = store ? forge_open(errand->settings, store, error) : NULL;
	g_autoptr(GHashTable) numbers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(Haul) haul = haul_begin(errand, NULL);
	g_autoptr(GError) local = NULL;
	g_autofree char *page = NULL;

	if (!forge)
		return NULL;
	for (const char *next = ""; haul_wants(&haul, next, &local); next = page) {
		g_autoptr(json_t) issues = forge_list_issues(
			forge, json_get_text(errand->settings, "state"), &page, error);

		if (!issues)
			return NULL;
		add_new(&haul, numbers, issues);
	}
	if (!local)
		return haul_end(&haul, error);
	g_propagate_error(error, g_steal_pointer(&local));
	return NULL;
}
