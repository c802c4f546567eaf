/* Git objects and refs. Nothing here touches an index or a work tree. */
#pragma once
#include "base/error.h"

#include <git2.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree_entry, git_tree_entry_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_blob, git_blob_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_index, git_index_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb, git_odb_free)

/* The domain of every commit that Reeve makes unattended. It is a label and proves nothing. */
#define REPO_BOT_DOMAIN "reeve.invalid"

/* An id as text that lasts to the end of the enclosing block. */
#define HEX(id) git_oid_tostr((char[GIT_OID_HEXSZ + 1]){ 0 }, GIT_OID_HEXSZ + 1, id)
#define SHORT_HEX(id) git_oid_tostr((char[11]){ 0 }, 11, id)

/* Of this thread. */
const char *repo_last_error(void);
void repo_set_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Like fail_errno, for libgit2's last error. */
#define repo_fail(...) (repo_set_error(__VA_ARGS__), false)

/* The slow part of opening a repository. Children of a fork inherit it. */
void repo_prepare(void);
/* Whether each object that is read is hashed again, to see that it has its id. On at first. */
void repo_check_ids(bool is_on);
/* Opens the repository that holds `path`; from a linked work tree, the main one. */
git_repository *repo_open(const char *path, GError **error);

/* Zero for NULL, and for anything but 40 hex digits. */
git_oid repo_parse_id(const char *hex);

git_commit *repo_commit(git_repository *repo, const git_oid *id, GError **error);
/* Whether `commit` is `tip` or one of its ancestors. */
bool repo_contains(git_repository *repo, const git_oid *tip, const git_oid *commit);
/* The ids (git_oid) that `tip` has and `base` lacks, parents first. `base` may be zero or gone. */
GArray *repo_commits_since(git_repository *repo, const git_oid *tip, const git_oid *base,
			   GError **error);

/* Makes a commit, on disk, that no ref names yet. Zero parents are left out. */
bool repo_write_commit(git_oid *out, git_repository *repo, const char *author, const git_oid *tree,
		       const git_oid *parent, const git_oid *second_parent, const char *message,
		       GError **error);
/* The values of every "Key: value" line, indented or not, as a squash quotes them. */
GStrv repo_trailers(const git_commit *commit, const char *key);
