#include "trust/signature.h"

#include "base/process.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_buf, git_buf_dispose)

static bool verify(bool *is_good, const char *key, const git_buf *signature, const git_buf *content,
		   GError **error)
{
	const char *const argv[] = { "ssh-keygen", "-Y", "verify",    "-n", "git",	 "-I",
				     "person",	   "-f", "/dev/fd/3", "-s", "/dev/fd/4", NULL };
	g_autofree char *signer = g_strdup_printf("person %s\n", key);
	g_auto(Fd) allowed = process_memory_file(signer, error);
	g_auto(Fd) seal = allowed < 0 ? -1 : process_memory_file(signature->ptr, error);
	g_auto(Fd) in = seal < 0 ? -1 : process_memory_file(content->ptr, error);
	g_auto(Fd) said = in < 0 ? -1 : process_memory_file("", error);
	Spawn spawn = { .argv = argv,
			.in = in,
			.out = said,
			.err = said,
			.extra = (int[]){ allowed, seal },
			.extra_count = 2 };
	pid_t pid;

	if (said < 0 || !process_spawn(&pid, &spawn, error))
		return fail_prefix(error,
				   "approval: signature needs ssh-keygen, from openssh-client: ");

	int status = process_wait(pid);

	/* Text after a NUL would be outside what was verified. */
	*is_good = status == 0 && strlen(content->ptr) == content->size;
	return status == 0 || status == 255 ||
	       fail(error, ERROR_FAILED, "ssh-keygen ended with status %d", status);
}

bool signature_find_signer(const char **person, git_repository *repo, const git_oid *commit,
			   const json_t *people, GError **error)
{
	g_auto(git_buf) signature = { 0 }, content = { 0 };
	int result =
		git_commit_extract_signature(&signature, &content, repo, (git_oid *)commit, NULL);
	const char *name;
	json_t *fields;

	*person = NULL;
	if (result < 0)
		return result == GIT_ENOTFOUND ||
		       repo_fail(error, "read commit %s", SHORT_HEX(commit));
	json_object_foreach ((json_t *)people, name, fields) {
		const char *key = json_get_text(fields, "ssh_key");
		bool is_good = false;

		if (key && !verify(&is_good, key, &signature, &content, error))
			return false;
		if (is_good) {
			*person = name;
			break;
		}
	}
	return true;
}
