#include "office/triangle.h"

#include "office/pattern.h"

static void add_private_paths(json_t *sensitive, const Rules *rules, const char *verb,
			      GStrv patterns)
{
	for (; *patterns; patterns++)
		if (!pattern_within((const char **)rules->public, *patterns))
			json_array_append_new(sensitive, json_sprintf("%s %s", verb, *patterns));
}

json_t *triangle_sides(const Component *component, const Rules *rules)
{
	json_t *untrusted = json_array(), *sensitive = json_array();

	for (guint i = 0; i < component->sources->len; i++) {
		const Source *source = component->sources->pdata[i];

		if (!source->trusted)
			json_array_append_new(untrusted, json_sprintf("source %s", source->name));
		if (!source->public)
			json_array_append_new(sensitive, json_sprintf("source %s", source->name));
	}
	add_private_paths(sensitive, rules, "reads", component->reads);
	add_private_paths(sensitive, rules, "writes", component->writes);
	if (component->memory)
		json_array_append_new(sensitive, json_sprintf("memory/%s.md", component->name));
	for (char **name = component->secrets; *name; name++)
		json_array_append_new(sensitive, json_sprintf("secret %s", *name));
	/* The keys that would give a way out, such as `network`, are all refused. */
	return json_pack("{s:o, s:o, s:[]}", "untrusted", untrusted, "sensitive", sensitive,
			 "outbound");
}

void triangle_check(const Component *component, const Fields *fields)
{
	if (component->secrets[0] && (component->has_model || component->tier != TIER_EXECUTE))
		field_problem(
			fields, "secrets",
			"only a component with tier: execute and model: none may hold secrets");
	if (component->has_model && component->run[0] && component->sources->len)
		field_problem(
			fields, "run",
			"a model that reads mail may not have a program; remove run: to use the "
			"built-in loop, or set model: none");
}
