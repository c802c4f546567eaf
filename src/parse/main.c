/* reeve-parse: turns strangers' mail and tables into JSON. It runs confined, and trusts nothing
 * that it reads. A worker parses mail, so one that crashes or stalls GMime costs only itself. */
#include "base/process.h"
#include "base/text.h"
#include "parse/mail.h"
#include "parse/table.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum {
	CPU_SECONDS = 5,
	EXIT_USAGE = 2,
	/* From a worker that has said why. Sanitizers use 1 for a crash. */
	EXIT_CANNOT_WRITE = 3,
};

#define FILES_SUFFIX ".files"

typedef struct {
	int in, out;
	GPtrArray *names;
	size_t *done; /* shared with the worker */
} Batch;

static void complain(const char *message)
{
	g_autofree char *line = text_printable(message);

	fprintf(stderr, "reeve-parse: %s\n", line);
}

static bool write_json(const Batch *batch, const char *name, const json_t *value, GError **error)
{
	g_autofree char *path = g_strconcat(name, ".json", NULL);
	g_autofree char *line = json_line(value);
	g_autofree char *text = g_strconcat(line, "\n", NULL);

	return file_write(batch->out, path, text, strlen(text), 0600, error);
}

static bool refuse(const Batch *batch, const char *name, const char *cause, GError **error)
{
	g_autofree char *folder = g_strconcat(name, FILES_SUFFIX, NULL);
	g_autoptr(json_t) value = json_pack("{so}", "error", json_text(cause));

	return file_remove(batch->out, folder, error) && write_json(batch, name, value, error);
}

static bool convert(const Batch *batch, const char *name, GError **error)
{
	g_autofree char *folder = g_strconcat(name, FILES_SUFFIX, NULL);
	g_autoptr(GError) problem = NULL;

	if (!g_utf8_validate(name, -1, NULL))
		return refuse(batch, name, "the file's name is not UTF-8; rename it", error);
	if (!file_remove(batch->out, folder, error))
		return false;

	GBytes *bytes = file_read(batch->in, name, MAIL_SIZE_LIMIT, &problem);
	g_autoptr(json_t) mail = bytes ? parse_mail(bytes, batch->out, folder, &problem) : NULL;

	if (mail)
		return write_json(batch, name, mail, error);
	if (bytes && !error_is(problem, ERROR_INVALID))
		return fail_with(error, &problem);
	return refuse(batch, name, problem->message, error);
}

static int work(const Batch *batch)
{
	const struct itimerval allowance = { .it_value.tv_sec = CPU_SECONDS };
	g_autoptr(GError) error = NULL;

	parse_mail_init();
	for (; *batch->done < batch->names->len; ++*batch->done) {
		setitimer(ITIMER_PROF, &allowance, NULL);
		if (!convert(batch, batch->names->pdata[*batch->done], &error)) {
			complain(error->message);
			return EXIT_CANNOT_WRITE;
		}
	}
	return EXIT_SUCCESS;
}

static char *describe_death(int status)
{
	if (status == 128 + SIGPROF)
		return g_strdup_printf(
			"reading this mail took longer than the limit of %d seconds; "
			"open it in a mail program",
			CPU_SECONDS);
	return g_strdup_printf(
		"this mail crashed the parser (status %d); open it in a mail program", status);
}

/* Starts a new worker after each mail that kills one. */
static bool supervise(const Batch *batch, GError **error)
{
	pid_t parent = getpid();

	while (*batch->done < batch->names->len) {
		pid_t worker = fork();

		if (worker < 0)
			return fail_errno(error, "start a worker");
		if (worker == 0) {
			process_follow(parent);
			exit(work(batch));
		}

		int status = process_wait(worker);

		if (status == EXIT_SUCCESS)
			break;
		if (status == EXIT_CANNOT_WRITE || *batch->done == batch->names->len)
			return fail(error, ERROR_FAILED, "stopped after %zu of %u files",
				    *batch->done, batch->names->len);

		g_autofree char *cause = describe_death(status);

		if (!refuse(batch, batch->names->pdata[(*batch->done)++], cause, error))
			return false;
	}
	return true;
}

static GPtrArray *list_names(DIR *folder)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (const struct dirent *entry; (entry = file_next(folder));) {
		if (strlen(entry->d_name) + strlen(FILES_SUFFIX) <= NAME_MAX) {
			g_ptr_array_add(names, g_strdup(entry->d_name));
			continue;
		}

		g_autofree char *message = g_strdup_printf(
			"skipped %s: the name is too long to add a suffix to; rename it",
			entry->d_name);

		complain(message);
	}
	return names;
}

static bool convert_folder(const char *in_path, const char *out_path, GError **error)
{
	g_autoptr(DIR) in = opendir(in_path);

	if (!in)
		return fail_errno(error, "read %s", in_path);
	if (!file_make_folder(out_path, error))
		return false;

	g_auto(Fd) out = open(out_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (out < 0)
		return fail_errno(error, "open %s", out_path);

	size_t *done = mmap(NULL, sizeof(*done), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			    -1, 0);

	if (done == MAP_FAILED)
		return fail_errno(error, "share memory with a worker");

	g_autoptr(GPtrArray) names = list_names(in);

	return supervise(&(Batch){ .in = dirfd(in), .out = out, .names = names, .done = done },
			 error);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	bool is_table = argc == 4 && g_str_equal(argv[1], "table");

	if (argc != 4 || !(is_table || g_str_equal(argv[1], "mail"))) {
		fputs("usage: reeve-parse mail|table IN_DIR OUT_DIR\n", stderr);
		return EXIT_USAGE;
	}
	if ((is_table ? parse_table : convert_folder)(argv[2], argv[3], &error))
		return EXIT_SUCCESS;
	complain(error->message);
	return EXIT_FAILURE;
}
