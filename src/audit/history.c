#include "audit/history.h"

#include "trust/approvals.h"
#include "trust/updates.h"

static json_t *index_verdicts(const Office *office, GError **error)
{
	g_autoptr(json_t) entries = approvals_read(office->repo, office->space, error);
	json_t *by_after = entries ? json_object() : NULL;

	json_each (entry, entries)
		if (json_get_text(entry, "after"))
			json_object_set(by_after, json_get_text(entry, "after"), entry);
	return by_after;
}

static void take_verdict(json_t *step, const json_t *verdict)
{
	const char *person = json_get_text(verdict, "person");

	json_set_text(step, "by", person ? person : json_get_text(verdict, "login"));
	json_set_text(step, "proof", json_get_text(verdict, "proof"));
	json_object_set(step, "held", json_object_get(verdict, "held"));
	json_object_set(step, "accepted", json_object_get(verdict, "accepted"));
	if (json_get_int(verdict, "at"))
		json_set_int(step, "at", json_get_int(verdict, "at"));
}

/* Git's committer is only a claim, and after a fast-forward it is Reeve itself. */
static void take_claim(json_t *step, git_repository *repo, const char *proof)
{
	git_oid id = update_id(step, "after");
	g_autoptr(git_commit) commit = repo_commit(repo, &id, NULL);
	const git_signature *committer = commit ? git_commit_committer(commit) : NULL;

	if (committer && !g_str_has_suffix(committer->email, "@" REPO_BOT_DOMAIN))
		json_object_set_new(step, "by", json_text(committer->name));
	json_set_text(step, "proof", proof);
}

json_t *history_read(const Snapshot *snapshot, gint64 until, GError **error)
{
	git_repository *repo = snapshot->office->repo;
	g_autoptr(json_t) verdicts = index_verdicts(snapshot->office, error);
	json_t *steps =
		verdicts ? updates_by_commit(repo, &(git_oid){ 0 }, &snapshot->tip, error) : NULL;
	const json_t *verdict = NULL;
	/* The newest commits may be ones that the host has not judged yet. */
	bool awaits_host =
		snapshot->rules->approval != APPROVAL_BRANCH && json_object_size(verdicts);

	for (size_t i = json_array_size(steps); i-- > 0;) {
		json_t *step = json_array_get(steps, i);
		const char *id = json_get_text(step, "after");

		if (json_object_get(verdicts, id) || json_says(verdict, "before", id))
			verdict = json_object_get(verdicts, id);
		awaits_host = awaits_host && !verdict;
		if (verdict)
			take_verdict(step, verdict);
		else
			take_claim(step, repo, awaits_host ? "none yet" : "branch");
	}
	while (json_array_size(steps) &&
	       json_get_int(json_array_get(steps, json_array_size(steps) - 1), "at") > until)
		json_array_remove(steps, json_array_size(steps) - 1);
	return steps;
}
