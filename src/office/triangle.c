#include "office/triangle.h"

#include "office/pattern.h"
#include "office/reach.h"

static void add_private_paths(json_t *sensitive, const Rules *rules, const char *verb,
			      GStrv patterns)
{
	for (; *patterns; patterns++)
		if (!pattern_within((const char **)rules->public, *patterns))
			json_array_append_new(sensitive, json_sprintf("%s %s", verb, *patterns));
}

static void add_source(json_t *untrusted, json_t *sensitive, const Source *source)
{
	if (!source->trusted)
		json_array_append_new(untrusted, json_sprintf("source %s", source->name));
	if (!source->public)
		json_array_append_new(sensitive, json_sprintf("source %s", source->name));
}

/* A proposal in another repository is a push there too. That is no way out for what came from it.
 */
static json_t *list_outbound(const Component *component, const json_t *sensitive)
{
	g_autoptr(json_t) reach = reach_list(component);
	json_t *outbound = json_array();
	bool holds_only_that =
		component->repo && json_array_size(sensitive) == !component->repo->public;

	json_each (each, reach)
		if (json_says(each, "kind", "action"))
			json_array_append_new(
				outbound, json_sprintf("action %s", json_get_text(each, "text")));
	if (component->repo && component->tier != TIER_READ &&
	    !(holds_only_that && !component->repo->public))
		json_array_append_new(outbound,
				      json_sprintf("pushes to %s", component->repo->name));
	return outbound;
}

json_t *triangle_sides(const Component *component, const Rules *rules)
{
	json_t *untrusted = json_array(), *sensitive = json_array();

	for (guint i = 0; i < component->sources->len; i++)
		if (component->sources->pdata[i] != component->repo)
			add_source(untrusted, sensitive, component->sources->pdata[i]);
	if (component->repo) {
		add_source(untrusted, sensitive, component->repo);
	} else {
		add_private_paths(sensitive, rules, "reads", component->reads);
		add_private_paths(sensitive, rules, "writes", component->writes);
	}
	if (component->memory)
		json_array_append_new(sensitive, json_sprintf("memory/%s.md", component->name));
	for (char **name = component->secrets; *name; name++)
		json_array_append_new(sensitive, json_sprintf("secret %s", *name));
	return json_pack("{s:o, s:o, s:o}", "untrusted", untrusted, "sensitive", sensitive,
			 "outbound", list_outbound(component, sensitive));
}

static bool reads_strangers(const Component *component)
{
	for (guint i = 0; i < component->sources->len; i++) {
		const Source *source = component->sources->pdata[i];

		if (source_is_mail(source) || (!source->trusted && (source->kind == SOURCE_HTTP ||
								    source->kind == SOURCE_ISSUES)))
			return true;
	}
	return false;
}

static void check_sides(const Component *component, const Rules *rules, const Fields *fields)
{
	g_autoptr(json_t) sides = triangle_sides(component, rules);
	g_autoptr(GString) lines = g_string_new(NULL);
	const char *side;
	json_t *reasons;

	json_object_foreach (sides, side, reasons) {
		if (!json_array_size(reasons))
			return;
		json_each (reason, reasons)
			g_string_append_printf(lines, "\n  %-9s  %s", side,
					       json_string_value(reason));
	}
	field_problem(fields, "tier",
		      "%s would hold all three sides of the triangle%s\nremove one of them, or "
		      "split the work between two agents",
		      component->name, lines->str);
}

void triangle_check(const Component *component, const Rules *rules, const Fields *fields)
{
	if (component->secrets[0] && (component->has_model || component->tier != TIER_EXECUTE))
		field_problem(
			fields, "secrets",
			"only a component with tier: execute and model: none may hold secrets");
	if (component->has_model && component->run[0] && reads_strangers(component))
		field_problem(fields, "run",
			      "a model that reads mail or the web may not have a program; remove "
			      "run: to use the "
			      "built-in loop, or set model: none");
	if (component->has_model)
		check_sides(component, rules, fields);
}
