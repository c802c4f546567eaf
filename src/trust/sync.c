#include "trust/sync.h"

#include "base/process.h"
#include "office/field.h"

enum {
	TELL_EVERY_MS = 60 * 1000,
};

static void tell_alarms(const void *folder)
{
	g_autofree char *program = process_sibling("reeve-send");
	pid_t pid;

	if (process_spawn(&pid, &(Spawn){ .argv = WORDS(program, "-C", folder, "--alarms") }, NULL))
		process_wait(pid);
}

static char *capture(const char *folder, const char *const *words, const Chore *meanwhile,
		     GError **error)
{
	g_autofree char *program = process_sibling("reeve-sync");
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, program, "-C", folder, NULL);
	g_strv_builder_addv(builder, (const char **)words);

	g_auto(GStrv) argv = g_strv_builder_end(builder);

	return process_capture(&(Spawn){ .argv = (const char **)argv, .meanwhile = meanwhile },
			       NULL, error);
}

char *sync_call(const char *folder, const char *const *words, GError **error)
{
	return capture(folder, words, NULL, error);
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

/* What is wrong with the office itself is for the caller's own work to find. */
bool sync_is_linked(const char *folder)
{
	g_autoptr(git_repository) repo = repo_open(folder, NULL);
	g_autoptr(Host) host = NULL;

	return repo && host_find(&host, repo, NULL) && host && host->link;
}

static bool step_in(const char *folder, const char *step, const Chore *meanwhile, GError **error)
{
	if (!sync_is_linked(folder))
		return true;

	g_autofree char *output = capture(folder, WORDS(step), meanwhile, error);

	return output != NULL;
}

bool sync_step_in(const char *folder, const char *step, GError **error)
{
	return step_in(folder, step, NULL, error);
}

bool sync_step_telling(const char *folder, const char *step, GError **error)
{
	return step_in(folder, step, &(Chore){ tell_alarms, folder, TELL_EVERY_MS }, error);
}
