/* What `reeve trust` leaves behind. The repository's own config, which no clone copies, names a
 * folder under $XDG_CONFIG_HOME/reeve/hosts that names the repository back. That folder also keeps
 * the latches, the locks and the ledger's mark: what must outlive the state folder. */
#pragma once
#include "base/json.h"
#include "repo/repo.h"

typedef struct {
	char *id;
	char *folder, *state;
	char *branch;
	char *name;   /* NULL for the primary host */
	json_t *link; /* NULL when the office is local */
	gint64 trusted_at;

	/* Where proof begins: the commit that `reeve trust` vouched for, who could approve then,
	 * and what was held. */
	git_oid since;
	json_t *authority, *holds;
	/* An item flagged by this commit may have been sent without this host's ledger knowing. */
	git_oid outbox_since;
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

/* Its name, or "primary". */
const char *host_label(const Host *host);
/* Undoes the first host_save, and removes the state that was made since. */
void host_disown(git_repository *repo);
char *host_mirror_path(const Host *host);
