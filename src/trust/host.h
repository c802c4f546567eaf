/* What `reeve trust` leaves behind. The repository's own config, which no clone copies, names a
 * folder under $XDG_CONFIG_HOME/reeve/hosts that names the repository back. That folder also keeps
 * the latches, the locks and the ledger's mark: what must outlive the state folder. */
#pragma once
#include "repo/repo.h"

typedef struct {
	char *id;
	char *folder, *state;
	char *branch;
	git_oid since; /* the trusted branch's tip when this became a host */
	gint64 trusted_at;
} Host;

/* Leaves *out NULL when this machine does not host the repository. */
bool host_find(Host **out, git_repository *repo, GError **error);
/* The record of this office where it stood before it was moved, or else a new and unsaved one. */
Host *host_claim(git_repository *repo, const git_oid *tip);
bool host_save(const Host *host, git_repository *repo, GError **error);
void host_free(Host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)

/* A path in the host's folder. `name` may be NULL. */
char *host_path(const Host *host, const char *kind, const char *name);
