/* Unpacks src/demo into a temporary folder and runs its script, which types real commands. */
#include "base/process.h"
#include "base/url.h"
#include "cli/command.h"
#include "cli/embedded.h"

#include <fcntl.h>

static bool unpack(const char *folder, GError **error)
{
	for (const Embedded *file = embedded_files; file->path; file++) {
		if (!g_str_has_prefix(file->path, EMBEDDED_DEMO))
			continue;

		g_autofree char *path = g_build_filename(folder, "sample",
							 file->path + strlen(EMBEDDED_DEMO), NULL);

		if (!file_write(AT_FDCWD, path, file->text, strlen(file->text), file->mode, error))
			return false;
	}
	return true;
}

static bool walk_through(const Call *call, const char *folder, GError **error)
{
	g_autofree char *programs = process_sibling(NULL);
	g_autofree char *path = g_strconcat("PATH=", programs, ":", g_getenv("PATH"), NULL);
	g_autofree char *home = g_strconcat("HOME=", folder, NULL);
	/* Nothing of the person's own set-up reaches it, and it leaves nothing there. */
	const char *const *env = WORDS(path, home, "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1");
	const char *const argv[] = { "sh", "sample/demo.sh", call->options.model, call->args[0],
				     NULL };
	pid_t pid;

	if (!process_spawn(&pid, &(Spawn){ .argv = argv, .env = env, .folder = folder }, error))
		return false;
	return process_wait(pid) == 0 ||
	       fail(error, ERROR_FAILED, "the demo stopped at the step above; run: reeve doctor");
}

bool cmd_demo(Call *call, GError **error)
{
	const char *model = call->options.model;

	if (call->args[0] && !model)
		return fail(error, ERROR_USAGE, "a model's name needs its server: --model URL");
	if (model && !url_check(model, WORDS("https", "http"), error))
		return fail_prefix(error, "--model: ");

	g_autofree char *folder = g_dir_make_tmp("reeve-demo-XXXXXX", error);
	bool went_well = folder && unpack(folder, error) && walk_through(call, folder, error);
	g_autofree char *quoted = folder ? g_shell_quote(folder) : NULL;

	if (folder && call->options.keep)
		print("\nTo go on by yourself: export HOME=%s; cd ~/office\n", quoted);
	else if (folder)
		file_remove(AT_FDCWD, folder, NULL);
	return went_well;
}
