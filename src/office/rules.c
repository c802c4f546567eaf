#include "office/rules.h"

#include "base/text.h"
#include "office/pattern.h"
#include "repo/branch.h"

#include <string.h>

GStrv rules_patterns(const Files *files, const Fields *fields, const char *key)
{
	g_autoptr(GStrvBuilder) patterns = g_strv_builder_new();
	g_auto(GStrv) written = field_list(fields, key);

	for (char **text = written; *text; text++) {
		GError *error = NULL;
		g_autofree char *pattern = pattern_normalise(*text, &error);

		field_take_error(fields, key, &error);
		if (pattern && strchr(pattern, '{') && !g_str_equal(key, "reads"))
			field_problem(fields, key, "only reads may use {from} or {from_domain}");
		else if (pattern && files_kind(files, pattern) == PATH_FOLDER)
			field_problem(fields, key,
				      "%s: %s is a folder; for its files write \"%s/**\"", key,
				      pattern, pattern);
		else if (pattern)
			g_strv_builder_add(patterns, pattern);
	}
	return g_strv_builder_end(patterns);
}

static void read_person(Rules *rules, const Fields *person)
{
	const char *name = person->map->key;
	GError *error = NULL;

	if (!text_is_name(name))
		field_problem(
			person, NULL,
			"\"%s\" cannot name a person; use lower-case letters, digits and hyphens",
			name);
	if (!fields_allow(person, WORDS("role", "email", "forge", "matrix"), NULL))
		return;
	fields_require(person, WORDS("role"));

	const char *email = field_peek(person, "email");
	g_autoptr(Address) address = email ? address_parse(email, &error) : NULL;

	field_take_error(person, "email", &error);
	if (field_choice(person, "role", WORDS("owner", "team"), -1) != 0)
		return;
	if (rules->owner) {
		field_problem(
			person, "role",
			"approval: branch needs exactly one owner, and %s is one; make %s team",
			rules->owner, name);
		return;
	}
	rules->owner = g_strdup(name);
	rules->owner_email = address ? g_strdup(address->mailbox) : NULL;
}

static void read_people(Rules *rules, const Fields *fields)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	const Node *people = node_get(fields->map, "people");

	for (guint i = 0; people && people->kind == NODE_MAP && i < people->items->len; i++) {
		Fields person = fields_at(fields, people->items->pdata[i]);

		read_person(rules, &person);
		g_strv_builder_add(names, person.map->key);
	}
	rules->people = g_strv_builder_end(names);
	if (!rules->owner && fields->map)
		field_problem(
			fields, "people",
			"the office needs an owner: people: {NAME: {role: owner, email: ADDRESS}}");
}

static void read_branch(Rules *rules, const Fields *fields)
{
	const char *branch = field_peek(fields, "branch");
	int valid = 0;

	if (branch &&
	    (git_branch_name_is_valid(&valid, branch) < 0 || !valid || branch_is_reeves(branch))) {
		field_problem(fields, "branch", "\"%s\" cannot be the trusted branch", branch);
		branch = NULL;
	}
	rules->branch = g_strdup(branch ? branch : "main");
	if (field_choice(fields, "approval", WORDS("branch", "forge", "signature"), 0) != 0)
		field_problem(fields, "approval",
			      "this version of Reeve can only enforce \"approval: branch\"");
}

static void read_alarms(Rules *rules, const Node *alarms)
{
	Fields fields = { .map = alarms, .path = RULES_PATH, .problems = rules->alarm_problems };

	if (!fields_allow(&fields, WORDS("channel", "ping"), NULL))
		return;
	rules->ping = field_url(&fields, "ping", WORDS("https", "http"));

	const char *name = field_peek(&fields, "channel");
	const Channel *channel =
		name ? catalog_use(rules->channels, name, &fields, "channel", NULL) : NULL;

	if (channel && channel_is_mail(channel) && !rules->owner_email)
		field_problem(&fields, "channel", "alarms by mail need the owner's email; add it");
	else
		rules->alarm_channel = channel;
}

Rules *rules_load(const Files *files)
{
	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
	Rules *rules = g_new0(Rules, 1);

	rules->files = *files;
	rules->problems = problems_new();
	rules->alarm_problems = problems_new();

	g_autoptr(Node) root = files_yaml(files, RULES_PATH, rules->problems);
	Fields fields = { .map = root, .path = RULES_PATH, .problems = rules->problems };

	if (!root && !rules->problems->len)
		field_problem(&fields, NULL, "the file is missing; reeve init makes one");
	fields_allow(&fields, WORDS("branch", "timezone", "people", "approval", "alarms", "public"),
		     WORDS("forge", "remote", "profiles", "budget"));
	read_branch(rules, &fields);
	read_people(rules, &fields);
	rules->zone = field_zone(&fields, "timezone", utc);
	rules->public = rules_patterns(files, &fields, "public");
	rules->models = catalog_load(&model_kind, files, NULL);
	rules->sources = catalog_load(&source_kind, files, NULL);
	rules->channels = catalog_load(&channel_kind, files, rules->owner_email);
	read_alarms(rules, node_get(root, "alarms"));
	return rules;
}

void rules_free(Rules *rules)
{
	catalog_free(rules->models);
	catalog_free(rules->sources);
	catalog_free(rules->channels);
	g_ptr_array_unref(rules->problems);
	g_ptr_array_unref(rules->alarm_problems);
	g_time_zone_unref(rules->zone);
	g_strfreev(rules->people);
	g_strfreev(rules->public);
	g_free(rules->branch);
	g_free(rules->owner);
	g_free(rules->owner_email);
	g_free(rules->ping);
	g_free(rules);
}

GStrv rules_components(const Rules *rules)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	g_auto(GStrv) files = files_list(&rules->files, "agents");

	for (char **file = files; *file; file++) {
		if (!g_str_has_suffix(*file, ".md"))
			continue;
		(*file)[strlen(*file) - strlen(".md")] = '\0';
		if (text_is_name(*file))
			g_strv_builder_add(names, *file);
	}
	return g_strv_builder_end(names);
}
