#include "trust/order.h"

#include "trust/authority.h"
#include "trust/proof.h"

char *order_read(const Trial *trial, git_commit *commit, const char *trailer)
{
	bool is_accept = g_str_equal(trailer, TRAILER_ACCEPT);
	g_auto(GStrv) values = repo_trailers(commit, trailer);

	if (g_strv_length(values) != 1 || git_commit_parentcount(commit) != 1 ||
	    proof_is_from_agent(commit) || (is_accept && !strchr(values[0], ' ')))
		return NULL;
	/* The forge vouches for a whole update, and not for each commit in it. */
	if (!trial_is_by_signature(trial) &&
	    (trial->commits->len > 1 || json_object_get(trial->update, "pull")))
		return NULL;

	g_autofree char *subject = is_accept ? g_strconcat("Accept", strchr(values[0], ' '), NULL)
					     : g_strconcat("Retire ", values[0], NULL);
	g_autoptr(GPtrArray) changes = tree_changes_of(commit, NULL, NULL, NULL);

	for (guint i = 0; changes && i < changes->len; i++) {
		const Change *change = changes->pdata[i];

		if (is_accept || change->new.mode || !g_str_has_prefix(change->path, "arm/"))
			return NULL;
	}
	return changes && g_str_equal(trial_subject(commit), subject) ? g_strdup(values[0]) : NULL;
}

bool order_obey(const Trial *trial, git_commit *commit, GError **error)
{
	g_autofree char *pair = order_read(trial, commit, TRAILER_ACCEPT);
	g_autofree char *component = pair ? trial_component(trial, strchr(pair, ' ') + 1)
					  : order_read(trial, commit, TRAILER_RETIRE);
	const char *person;

	if (!pair && !component)
		return true;
	if (!trial_find_maker(&person, trial, commit, error))
		return false;
	if (!authority_allows(trial->authority, person, component))
		return true;
	if (!pair)
		return proof_retire(trial->office->store, component, git_commit_id(commit), error);
	json_array_append_new(trial->accepted, json_text(pair));
	return holds_lift(trial->office->store, pair, error);
}
