#include "trust/sync.h"

#include "base/process.h"
#include "office/field.h"

char *sync_call(const char *folder, const char *const *words, GError **error)
{
	g_autofree char *program = process_sibling("reeve-sync");
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, program, "-C", folder, NULL);
	g_strv_builder_addv(builder, (const char **)words);

	g_auto(GStrv) argv = g_strv_builder_end(builder);

	return process_capture(&(Spawn){ .argv = (const char **)argv }, NULL, error);
}

static bool call(const Host *host, const char *folder, const char *step, GError **error)
{
	if (!host || !host->link)
		return true;

	g_autofree char *output = sync_call(folder, WORDS(step), error);

	return output != NULL;
}

char *sync_call_for(const Office *office, const char *const *words, GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	if (office->source)
		g_strv_builder_add_many(builder, "--source", office->source, NULL);
	g_strv_builder_addv(builder, (const char **)words);

	g_auto(GStrv) all = g_strv_builder_end(builder);

	return sync_call(office_folder(office), (const char **)all, error);
}

bool sync_step(const Office *office, const char *step, GError **error)
{
	if (!office->host || !office->link)
		return true;

	g_autofree char *output = sync_call_for(office, WORDS(step), error);

	return output != NULL;
}

bool sync_step_in(const char *folder, const char *step, GError **error)
{
	g_autoptr(git_repository) repo = repo_open(folder, NULL);
	g_autoptr(Host) host = NULL;

	/* What is wrong with the office itself is for the caller's own work to find. */
	return !repo || !host_find(&host, repo, NULL) || call(host, folder, step, error);
}
