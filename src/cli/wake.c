/* For the hooks: has a running daemon sync now, not at its next poll. It starts nothing itself. */
#include "base/file.h"
#include "cli/command.h"

#include <fcntl.h>

bool cmd_wake(Call *call, GError **error)
{
	g_autoptr(git_repository) repo = repo_open(call->folder, error);
	g_autoptr(Host) host = NULL;

	if (!repo || !host_find(&host, repo, error))
		return false;

	g_autofree char *path = host && host->link ? host_path(host, "wake", NULL) : NULL;

	return !path || file_write(AT_FDCWD, path, "", 0, 0600, error);
}
