#include "office/tools.h"

#include "base/text.h"
#include "office/network.h"
#include "office/programs.h"

#include <string.h>

const char *const tools_standard[] = {
	"list_files",	 "read_file",	  "search_files",   "write_file",
	"edit_file",	 "draft_message", "request_action", "report_metrics",
	"nothing_to_do", "ask",		  "claim",	    NULL,
};
static const char *const granted_tools[] = { TOOL_SHELL, TOOL_FETCH, TOOL_SUBAGENT, NULL };

bool tool_is_standard(const char *name)
{
	return g_strv_contains(tools_standard, name);
}

static bool is_declared(const Rules *rules, const char *name)
{
	for (guint i = 0; i < rules->servers->entries->len; i++)
		if (g_str_equal(((Declared *)rules->servers->entries->pdata[i])->name, name))
			return true;
	return rules->servers->problems->len;
}

static void refuse_unknown(const Rules *rules, const Fields *fields, const char *name)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_addv(builder, (const char **)granted_tools);
	g_strv_builder_addv(builder, (const char **)tools_standard);
	for (guint i = 0; i < rules->servers->entries->len; i++)
		g_strv_builder_add(builder, ((Declared *)rules->servers->entries->pdata[i])->name);

	g_auto(GStrv) known = g_strv_builder_end(builder);
	g_autofree char *hint = text_suggest(name, (const char **)known);

	field_problem(fields, "tools", "unknown tool \"%s\"%s", name, hint);
}

/* `only` is one tool of the server's, or NULL for all that it is declared with. */
static void add_served(GPtrArray *names, const Server *server, const char *only,
		       const Fields *fields)
{
	g_autofree char *hint = only ? text_suggest(only, (const char **)server->tools) : NULL;

	if (only && !g_strv_contains((const char **)server->tools, only))
		field_problem(fields, "tools", "%s is not declared with the tool \"%s\"%s",
			      server->name, only, hint);
	for (char **tool = server->tools; *tool; tool++)
		if (!only || g_str_equal(*tool, only))
			g_ptr_array_add(names, g_strjoin(".", server->name, *tool, NULL));
}

static GStrv without_repeats(const GPtrArray *names)
{
	g_autoptr(GStrvBuilder) unique = g_strv_builder_new();
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < names->len; i++)
		if (g_hash_table_add(seen, names->pdata[i]))
			g_strv_builder_add(unique, names->pdata[i]);
	return g_strv_builder_end(unique);
}

GStrv tools_read(const Rules *rules, const Fields *fields, GPtrArray *servers, GPtrArray *setup)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) written = field_list(fields, "tools");

	if (!*written)
		return g_steal_pointer(&written);
	for (char **name = written; *name; name++) {
		const char *dot = strchrnul(*name, '.');
		g_autofree char *first = g_strndup(*name, (size_t)(dot - *name));
		const Server *server = NULL;

		if (tool_is_standard(*name) || g_strv_contains(granted_tools, *name))
			g_ptr_array_add(names, g_strdup(*name));
		else if (!is_declared(rules, first))
			refuse_unknown(rules, fields, first);
		else if (servers)
			server = catalog_use(rules->servers, first, fields, "tools", setup);
		else
			server = catalog_get(rules->servers, first);
		if (server)
			add_served(names, server, *dot ? dot + 1 : NULL, fields);
		if (server && servers && !g_ptr_array_find(servers, server, NULL))
			g_ptr_array_add(servers, (void *)server);
	}
	return without_repeats(names);
}

static void append(GStrv *list, const char *word)
{
	guint length = g_strv_length(*list);

	*list = g_renew(char *, *list, length + 2);
	(*list)[length] = g_strdup(word);
	(*list)[length + 1] = NULL;
}

/* It would have a model with no gateway, no budget and no triangle. */
static void refuse_models_hosts(GStrv network, const Rules *rules, const Fields *fields,
				const char *key)
{
	for (guint i = 0; i < rules->models->entries->len; i++) {
		const Model *model = ((Declared *)rules->models->entries->pdata[i])->value;
		g_autofree char *host = model ? network_entry_of(model->url) : NULL;

		for (char **entry = network; host && *entry; entry++)
			if (!g_str_equal(*entry, NETWORK_PUBLIC) &&
			    network_within(WORDS(*entry), host))
				field_problem(fields, key,
					      "network: %s is the host of the model %s, which is "
					      "reached only through the gateway; use model: %s",
					      *entry, model->name, model->name);
	}
}

void tools_equip(Component *component, const Rules *rules, const Fields *fields)
{
	component->tools = tools_read(rules, fields, component->servers, component->setup);
	component->network = network_read(fields);
	component->programs = programs_read(fields);
	component->setup_step = field_command(fields, "setup", "[npm, ci]");
	if (component->run[0] && field_exists(fields, "tools"))
		field_problem(fields, "tools",
			      "tools are for the built-in loop, and run: replaces it; remove one");
	if (component_has_tool(component, TOOL_FETCH) && !field_exists(fields, "network"))
		append(&component->network, NETWORK_PUBLIC);
	if (component_is_online(component) && !component->run[0] &&
	    !component_has_tool(component, TOOL_FETCH))
		append(&component->tools, TOOL_FETCH);
	if (component_gives_shell(component) && component->keep_scratch)
		field_problem(fields, "scratch",
			      "a model with a shell or a program could leave itself instructions "
			      "that nobody reviews; remove scratch: keep");
	if (component->expect->len && !component_keeps_tool(component, "report_metrics"))
		field_problem(fields, "tools",
			      "heartbeat.expect needs metrics; add report_metrics");
	refuse_models_hosts(component->network, rules, fields, "network");
	for (guint i = 0; i < component->servers->len; i++)
		refuse_models_hosts(((Server *)component->servers->pdata[i])->network, rules,
				    fields, "tools");
}

bool component_gives_shell(const Component *component)
{
	return component->has_model &&
	       (component->run[0] || component_has_tool(component, TOOL_SHELL));
}

bool component_has_tool(const Component *component, const char *name)
{
	return g_strv_contains((const char **)component->tools, name);
}

bool component_keeps_tool(const Component *component, const char *name)
{
	for (char **tool = component->tools; *tool; tool++)
		if (tool_is_standard(*tool))
			return component_has_tool(component, name);
	return true;
}

bool component_is_online(const Component *component)
{
	return component->network[0] && (!component->setup_step[0] || !component->has_model ||
					 component_has_tool(component, TOOL_FETCH));
}
