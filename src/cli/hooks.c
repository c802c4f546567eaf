#include "cli/hooks.h"

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

enum {
	HOOK_LIMIT = MIB,
};

/* Git's configuration remembers the content that Reeve installed. */
static bool is_ours_to_write(git_config *config, const char *key, const char *path)
{
	g_autoptr(git_config) now = NULL;
	const char *installed;
	struct stat status;
	git_oid id;

	return lstat(path, &status) < 0 ||
	       (S_ISREG(status.st_mode) && git_config_snapshot(&now, config) == 0 &&
		git_config_get_string(&installed, now, key) == 0 &&
		git_odb_hashfile(&id, path, GIT_OBJECT_BLOB) == 0 &&
		g_str_equal(installed, HEX(&id)));
}

static bool install(const Snapshot *snapshot, git_config *config, const char *name, GError **error)
{
	g_autofree char *source = g_strconcat("hooks/", name, NULL);
	g_autofree char *path =
		g_build_filename(git_repository_commondir(snapshot->office->home), source, NULL);
	g_autofree char *key = g_strconcat("reeve.", source, ".installed", NULL);
	g_autofree char *text = NULL;
	g_autoptr(GBytes) bytes = tree_read(snapshot->tree, source, HOOK_LIMIT, error);
	git_oid id;

	/* A CRLF after #!/bin/sh would keep it from running. */
	text = bytes ? text_decode(bytes, error) : NULL;
	if (!text)
		return fail_prefix(error, "%s: ", source);
	if (!is_ours_to_write(config, key, path)) {
		print("%s is your own, and is left as it is. Have it call a copy of %s.\n", path,
		      source);
		return true;
	}
	git_odb_hash(&id, text, strlen(text), GIT_OBJECT_BLOB);
	return file_write(AT_FDCWD, path, text, strlen(text), 0755, error) &&
	       (git_config_set_string(config, key, HEX(&id)) == 0 ||
		repo_fail(error, "write git's configuration"));
}

/* A copy whose source has left hooks/ would otherwise go on running. */
static void remove_dropped(const Snapshot *snapshot, git_config *config)
{
	g_autofree char *folder =
		g_build_filename(git_repository_commondir(snapshot->office->home), "hooks", NULL);
	g_autoptr(GDir) hooks = g_dir_open(folder, 0, NULL);

	for (const char *name; hooks && (name = g_dir_read_name(hooks));) {
		g_autofree char *source = g_strconcat("hooks/", name, NULL);
		g_autofree char *key = g_strconcat("reeve.", source, ".installed", NULL);
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (files_kind(&snapshot->rules->files, source) == PATH_ABSENT &&
		    is_ours_to_write(config, key, path) && unlink(path) == 0)
			git_config_delete_entry(config, key);
	}
}

bool hooks_install(const Snapshot *snapshot, GError **error)
{
	git_repository *home = snapshot->office->home;
	g_auto(GStrv) names = files_list(&snapshot->rules->files, "hooks");
	g_autofree char *program = process_sibling("reeve");
	g_autoptr(git_config) config = NULL;
	git_config_entry *elsewhere = NULL;

	if (git_repository_config(&config, home) < 0 ||
	    git_config_set_string(config, "reeve.program", program) < 0)
		return repo_fail(error, "write git's configuration");
	/* A bare repository's HEAD may name a branch that was never pushed. */
	if (git_repository_is_bare(home) &&
	    git_config_set_string(config, "reeve.branch", snapshot->office->branch) < 0)
		return repo_fail(error, "write git's configuration");
	if (git_config_get_entry(&elsewhere, config, "core.hooksPath") == 0) {
		git_config_entry_free(elsewhere);
		print("core.hooksPath is set, so no hook is installed. Have yours call copies of "
		      "hooks/.\n");
		return true;
	}
	for (char **name = names; *name; name++) {
		g_autofree char *source = g_strconcat("hooks/", *name, NULL);

		if (g_str_has_suffix(*name, "-receive") == (bool)git_repository_is_bare(home) &&
		    files_kind(&snapshot->rules->files, source) == PATH_FILE &&
		    !install(snapshot, config, *name, error))
			return false;
	}
	remove_dropped(snapshot, config);
	return true;
}
