#include "sync/inspect.h"

#include "office/people.h"
#include "sync/witness.h"

static void note(json_t *findings, const char *check, const char *result, const char *detail)
{
	json_array_append_new(findings, json_pack("{s:s, s:s, s:o}", "check", check, "result",
						  result, "detail", json_text(detail)));
}

static void inspect_privacy(json_t *findings, const json_t *wishes, const json_t *repository)
{
	if (json_is_true(json_object_get(repository, "private")))
		note(findings, "privacy", "ok", "the repository is private");
	else if (json_is_true(json_object_get(wishes, "sensitive")))
		note(findings, "privacy", "fail",
		     "the repository is public, and drafts and reports would publish sensitive "
		     "data; make it private");
	else
		note(findings, "privacy", "warn", "the repository is public");
}

static void inspect_branch(json_t *findings, Forge *forge, const json_t *wishes)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(json_t) branch =
		forge_describe_branch(forge, json_get_text(wishes, "branch"), &error);

	if (error && !error_is(error, ERROR_NOT_FOUND))
		note(findings, "branch", "fail", error->message);
	else if (!json_is_true(json_object_get(branch, "protected")))
		note(findings, "branch", "warn",
		     "the trusted branch is not protected; on the forge, forbid forced pushes to "
		     "it, and "
		     "let only people push and merge");
	else if (json_is_true(json_object_get(branch, "bot_can_move")) &&
		 !json_says(wishes, "approval", "branch"))
		note(findings, "branch", "warn",
		     "the trusted branch is protected, but the token may still push or merge");
	else
		note(findings, "branch", "ok", "the trusted branch is protected");
	json_object_set_new(json_array_get(findings, json_array_size(findings) - 1), "exists",
			    json_boolean(branch));
}

/* An organisation never merges, so every change would be held. */
static bool check_owner(const json_t *wishes, const json_t *repository, GError **error)
{
	const char *repo = json_get_text(json_object_get(wishes, "link"), "repo");
	g_autofree char *holder = g_strndup(repo, strcspn(repo, "/"));

	return !json_is_true(json_object_get(repository, "of_organisation")) ||
	       !people_by_login(json_object_get(wishes, "people"), holder) ||
	       fail(error, ERROR_INVALID,
		    "%s is an organisation; give your own login on the forge, with --login for "
		    "reeve init, or as forge: under people:",
		    holder);
}

json_t *inspect_forge(const json_t *wishes)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Store) store = store_open(NULL, &error);
	g_autoptr(Forge) forge =
		store ? forge_open(json_object_get(wishes, "link"), store, &error) : NULL;
	g_autoptr(json_t) repository = forge ? forge_describe_repository(forge, &error) : NULL;
	json_t *findings = json_array();

	if (repository && !json_is_true(json_object_get(repository, "can_push")))
		error_set(&error, ERROR_INVALID,
			  "the token's account may not write to the repository; give it write "
			  "access");
	else if (repository && check_owner(wishes, repository, &error) &&
		 json_says(wishes, "approval", "forge"))
		witness_check_token(forge, json_object_get(wishes, "people"), &error);
	note(findings, "token", error ? "fail" : "ok",
	     error ? error->message : "it may write to the repository");
	if (repository) {
		inspect_privacy(findings, wishes, repository);
		inspect_branch(findings, forge, wishes);
	}
	return findings;
}
