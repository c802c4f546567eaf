#include "base/process.h"

#include "base/text.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	CAPTURE_LIMIT = 64 * MIB,
};

void process_follow(pid_t parent)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
		_exit(127);
}

static void prepare_child(void *parent)
{
	sigset_t none;

	process_follow(*(pid_t *)parent);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

bool process_spawn(pid_t *pid, const Spawn *spawn, GError **error)
{
	g_autofree int *targets = g_new(int, spawn->extra_count);
	pid_t parent = getpid();

	for (size_t i = 0; i < spawn->extra_count; i++)
		targets[i] = 3 + (int)i;
	return g_spawn_async_with_pipes_and_fds(spawn->folder, spawn->argv, spawn->env,
						G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
						prepare_child, &parent, spawn->in ? spawn->in : -1,
						spawn->out ? spawn->out : -1,
						spawn->err ? spawn->err : -1, spawn->extra, targets,
						spawn->extra_count, pid, NULL, NULL, NULL, error);
}

int process_wait(pid_t pid)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return 127;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

Fd process_memory_file(const char *text, GError **error)
{
	Fd fd = memfd_create("reeve", MFD_CLOEXEC);

	if (fd < 0)
		error_set_errno(error, "make a file in memory");
	else if (file_write_fd(fd, text, strlen(text), "a file in memory", error))
		lseek(fd, 0, SEEK_SET);
	else
		file_close(&fd);
	return fd;
}

char *process_memory_text(int fd, size_t limit, GError **error)
{
	lseek(fd, 0, SEEK_SET);

	g_autoptr(GBytes) bytes = file_read_fd(fd, "a program's output", limit, error);

	return bytes ? text_salvage(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
}

char *process_capture(const Spawn *spawn, const char *input, GError **error)
{
	g_auto(Fd) in = process_memory_file(input ? input : "", error);
	g_auto(Fd) out = in < 0 ? -1 : process_memory_file("", error);
	g_auto(Fd) err = out < 0 ? -1 : process_memory_file("", error);
	Spawn wired = *spawn;
	pid_t pid;

	wired.in = in;
	wired.out = out;
	wired.err = err;
	if (err < 0 || !process_spawn(&pid, &wired, error))
		return NULL;

	int status = process_wait(pid);

	if (status == 0)
		return process_memory_text(out, CAPTURE_LIMIT, error);

	g_autofree char *said = process_memory_text(err, CAPTURE_LIMIT, NULL);

	if (text_is_blank(said))
		error_set(error, ERROR_FAILED, "%s exited with status %d", spawn->argv[0], status);
	else
		error_set(error, ERROR_FAILED, "%s", g_strstrip(said));
	return NULL;
}

bool process_pipe(Fd *read_end, Fd *write_end, GError **error)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(error, "make a pipe");
	*read_end = ends[0];
	*write_end = ends[1];
	return true;
}

char *process_sibling(const char *name)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = self ? g_path_get_dirname(self) : NULL;

	return folder ? g_build_filename(folder, name, NULL) : g_strdup(name);
}
