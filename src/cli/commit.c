#include "cli/commit.h"

#include "base/text.h"
#include "repo/person.h"

enum {
	REASON_LIMIT = 2000,
};

bool commit_stage(GPtrArray *changes, const Call *call, const char *path, const char *text,
		  GError **error)
{
	g_autoptr(git_tree) tree = tree_open(call->office->repo, &call->snapshot->tip, error);
	Entry old, entry = { 0 };

	if (!tree || !tree_find(&old, tree, path, error) ||
	    (text && !entry_write(&entry, call->office->repo, text, strlen(text), error)))
		return false;
	if (old.mode || text)
		changes_add(changes, path, &old, &entry);
	return true;
}

static char *compose(const char *subject, const char *reason, const char *trailer)
{
	GString *message = g_string_new(subject);

	if (reason) {
		g_autofree char *line = text_line(reason, REASON_LIMIT);

		g_string_append_printf(message, "\n\nReason: %s", line);
	}
	if (trailer)
		g_string_append_printf(message, "\n\n%s", trailer);
	return g_string_free(g_string_append_c(message, '\n'), false);
}

bool commit_changes(const Call *call, const GPtrArray *changes, const char *subject,
		    const char *trailer, GError **error)
{
	git_repository *repo = call->office->repo;
	g_autoptr(git_tree) base = tree_open(repo, &call->snapshot->tip, error);
	g_autofree char *message = compose(subject, call->options.message, trailer);
	git_oid tree, commit;

	return base && tree_apply(&tree, repo, base, changes, error) &&
	       person_commit(&commit, repo,
			     &(PersonCommit){ .branch = call->office->branch,
					      .tip = &call->snapshot->tip,
					      .tree = &tree,
					      .message = message,
					      .forced = changes },
			     error);
}

bool commit_file(const Call *call, const char *path, const char *text, const char *subject,
		 GError **error)
{
	g_autoptr(GPtrArray) changes = changes_new();

	return commit_stage(changes, call, path, text, error) &&
	       commit_changes(call, changes, subject, NULL, error);
}
