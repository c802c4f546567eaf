#include "trust/authority.h"

#include "office/component.h"
#include "office/people.h"

#define AUTHORITY_KEY "proof-authority"

static json_t *list_owners(const Rules *rules)
{
	json_t *owners = json_object(), *person;
	const char *name;
	int count = 0;

	json_object_foreach (rules->people, name, person)
		count += people_is_owner(rules->people, name);

	g_autoptr(GPtrArray) components = count > 1 ? component_load_all(rules) : NULL;

	for (guint i = 0; components && i < components->len; i++) {
		const Component *component = components->pdata[i];

		json_set_text(owners, component->name, component->owner);
	}
	return owners;
}

json_t *authority_of(const Rules *rules)
{
	return json_pack("{s:s, s:O, s:o}", "approval", approval_names[rules->approval], "people",
			 rules->people, "components", list_owners(rules));
}

json_t *authority_load(Office *office, GError **error)
{
	g_autofree char *note = NULL;

	if (!store_get(&note, office->store, AUTHORITY_KEY, error))
		return NULL;
	if (note)
		return json_parse(note, strlen(note), "the stored authority", error);
	return json_deep_copy(office->host->authority);
}

bool authority_keep(Office *office, const json_t *authority, GError **error)
{
	g_autofree char *note = authority ? json_line(authority) : NULL;

	return store_set(office->store, AUTHORITY_KEY, note, error);
}

bool authority_renew(json_t *authority, Office *office, const git_tree *accepted, GError **error)
{
	g_autoptr(Rules) rules = rules_load(&(Files){ .tree = accepted });
	g_autoptr(json_t) now = rules->problems->len ? NULL : authority_of(rules);

	json_object_update(authority, now);
	return authority_keep(office, authority, error);
}

bool authority_forget(Office *office, GError **error)
{
	return store_set(office->store, AUTHORITY_KEY, NULL, error);
}

Approval authority_approval(const json_t *authority)
{
	for (int i = 0; approval_names[i]; i++)
		if (json_says(authority, "approval", approval_names[i]))
			return (Approval)i;
	return APPROVAL_SIGNATURE;
}

const char *authority_owner(const json_t *authority, const char *component)
{
	return component ? json_get_text(json_object_get(authority, "components"), component)
			 : NULL;
}

bool authority_allows(const json_t *authority, const char *person, const char *component)
{
	const char *owner = authority_owner(authority, component);

	return people_is_owner(json_object_get(authority, "people"), person) &&
	       (!owner || g_str_equal(owner, person));
}

char *authority_component_of(const char *path)
{
	for (const char *const *folder = WORDS("agents/", "arm/", "memory/"); *folder; folder++)
		if (g_str_has_prefix(path, *folder))
			return g_strndup(path + strlen(*folder),
					 strcspn(path + strlen(*folder), "./"));
	return NULL;
}
