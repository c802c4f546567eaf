#include "office/rules.h"

#include "base/clock.h"
#include "base/text.h"
#include "office/forbidden.h"
#include "office/grants.h"
#include "office/link.h"
#include "office/membership.h"
#include "office/pattern.h"
#include "office/people.h"
#include "office/profile.h"
#include "repo/branch.h"

#include <string.h>

enum {
	RUNS_KEPT = 90 * DAY,
	TRANSCRIPTS_KEPT = 30 * DAY,
};

GStrv rules_patterns(const Files *files, const Fields *fields, const char *key)
{
	g_auto(GStrv) written = field_list(fields, key);

	if (!*written)
		return g_steal_pointer(&written);

	g_autoptr(GStrvBuilder) patterns = g_strv_builder_new();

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

static void read_branch(Rules *rules, const Fields *fields)
{
	const char *branch = field_peek(fields, "branch");

	if (branch && !branch_may_be_named(branch)) {
		field_problem(fields, "branch", "\"%s\" cannot be the trusted branch", branch);
		branch = NULL;
	}
	rules->branch = g_strdup(branch ? branch : "main");
}

static void read_retention(Rules *rules, const Fields *office)
{
	Fields fields = fields_at(office, node_get(office->map, "retention"));

	fields_allow(&fields, WORDS("runs", "transcripts"));
	rules->runs_kept = field_duration(&fields, "runs", RUNS_KEPT);
	rules->transcripts_kept =
		field_duration(&fields, "transcripts", MIN(rules->runs_kept, TRANSCRIPTS_KEPT));
	if (MIN(rules->runs_kept, rules->transcripts_kept) < DAY)
		field_problem(&fields, NULL, "retention is applied once a day; write 1d or more");
	else if (rules->transcripts_kept > rules->runs_kept)
		field_problem(&fields, "transcripts",
			      "a transcript goes with its run, so set runs to as long or longer");
}

static void read_alarms(Rules *rules, const Node *alarms)
{
	Fields fields = { .map = alarms, .path = RULES_PATH, .problems = rules->alarm_problems };

	if (!fields_allow(&fields, WORDS("channel", "ping")))
		return;
	rules->ping = field_url(&fields, "ping", WORDS("https", "http"));

	const char *name = field_peek(&fields, "channel");
	const Channel *channel =
		name ? catalog_use(rules->channels, name, &fields, "channel", NULL) : NULL;

	if (channel && channel->kind == CHANNEL_ISSUES)
		field_problem(&fields, "channel",
			      "%s carries only actions, so alarms cannot take it", name);
	else if (channel && channel_is_mail(channel) && !rules->owner_email)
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
	fields_allow(&fields, WORDS("branch", "timezone", "people", "approval", "alarms", "public",
				    "forge", "remote", "retention", "profiles", "budget"));
	read_branch(rules, &fields);
	read_retention(rules, &fields);
	rules->link = link_parse(&fields);
	people_read(rules, &fields);
	rules->zone = field_zone(&fields, "timezone", utc);
	rules->public = rules_patterns(files, &fields, "public");
	rules->models = catalog_load(&model_kind, files, NULL);
	rules->sources = catalog_load(&source_kind, files, files);
	rules->channels = catalog_load(&channel_kind, files, rules->owner_email);
	rules->servers = catalog_load(&server_kind, files, NULL);
	rules->rooms = rooms_load(rules);
	rules->profiles = profiles_read(rules, &fields);
	rules->budget = budget_read(&fields, &budget_of_an_office);
	rules->cast = g_new0(GPtrArray *, 1);
	rules->grant_problems = problems_new();
	rules->grants = grants_load(rules, rules->grant_problems);
	rules->forbidden_problems = problems_new();
	rules->forbidden = forbidden_load(rules, rules->forbidden_problems);
	read_alarms(rules, node_get(root, "alarms"));
	return rules;
}

void rules_free(Rules *rules)
{
	g_clear_pointer(rules->cast, g_ptr_array_unref);
	g_free(rules->cast);
	g_ptr_array_unref(rules->profiles);
	g_ptr_array_unref(rules->grant_problems);
	json_decref(rules->grants);
	catalog_free(rules->rooms);
	catalog_free(rules->servers);
	catalog_free(rules->models);
	catalog_free(rules->sources);
	catalog_free(rules->channels);
	g_ptr_array_unref(rules->problems);
	g_ptr_array_unref(rules->alarm_problems);
	g_ptr_array_unref(rules->forbidden_problems);
	json_decref(rules->forbidden);
	g_time_zone_unref(rules->zone);
	json_decref(rules->people);
	json_decref(rules->link);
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
