#include "sandbox/sandbox.h"

#include "base/process.h"
#include "base/text.h"
#include "sandbox/bwrap.h"
#include "sandbox/proxy.h"
#include "sandbox/tail.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct Sandbox {
	pid_t bwrap, proxy;
	Fd socket, output, errors; /* our ends */
	Fd out, listeners[SERVICE_COUNT];
	unsigned services;
	int report, log; /* borrowed */
	bool trims_report;
	size_t reported;
	char *program;
	gint64 memory, processes;
	int status;
};

void sandbox_free(Sandbox *sandbox)
{
	/* reeve-pid1 exits when this closes, and takes the sandbox with it. */
	file_close(&sandbox->socket);
	file_close(&sandbox->output);
	file_close(&sandbox->errors);
	file_close(&sandbox->out);
	for (Service service = 0; service < SERVICE_COUNT; service++)
		file_close(&sandbox->listeners[service]);
	if (sandbox->proxy)
		proxy_stop(sandbox->proxy);
	if (sandbox->bwrap)
		process_wait(sandbox->bwrap);
	g_free(sandbox->program);
	g_free(sandbox);
}

/* *errors becomes the other end of standard error's pipe. */
static bool spawn(Sandbox *sandbox, const SandboxSpec *spec, Fd *errors, GError **error)
{
	g_autoptr(GArray) fds = g_array_new(false, false, sizeof(Fd));
	g_auto(Fd) output = -1;
	int ends[2];

	g_array_set_clear_func(fds, (GDestroyNotify)file_close);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(error, "make a socket");
	sandbox->socket = ends[0];
	g_array_append_val(fds, ends[1]);

	g_auto(GStrv) argv = bwrap_command(spec, fds, error);
	g_auto(GStrv) env = bwrap_environment(spec);

	if (!argv || !process_pipe(&sandbox->errors, errors, error) ||
	    (spec->report && !spec->talk && !process_pipe(&sandbox->output, &output, error)))
		return false;
	return process_spawn(&sandbox->bwrap,
			     &(Spawn){ .argv = (const char **)argv,
				       .env = (const char **)env,
				       .in = spec->talk,
				       .out = spec->talk     ? spec->talk
					      : spec->report ? output
							     : *errors,
				       .err = *errors,
				       .extra = (int *)fds->data,
				       .extra_count = fds->len },
			     error);
}

static bool receive(Sandbox *sandbox, Pid1Note *note)
{
	int fds[1 + SERVICE_COUNT], *next = fds;
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(fds))];
	} control;
	struct iovec data = { .iov_base = note, .iov_len = sizeof(*note) };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	if (TEMP_FAILURE_RETRY(recvmsg(sandbox->socket, &message, MSG_CMSG_CLOEXEC)) !=
	    sizeof(*note))
		return false;
	if (!CMSG_FIRSTHDR(&message))
		return true;
	memset(fds, -1, sizeof(fds));
	memcpy(fds, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
	sandbox->out = *next++;
	for (Service service = 0; service < SERVICE_COUNT; service++)
		if (sandbox->services & 1U << service)
			sandbox->listeners[service] = *next++;
	return true;
}

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) > 0;
}

static bool await_ready(Sandbox *sandbox, Fd *errors, GError **error)
{
	g_auto(Fd) bwrap = process_watch(sandbox->bwrap);
	struct pollfd watched[] = { { .fd = sandbox->socket, .events = POLLIN },
				    { .fd = bwrap, .events = POLLIN } };
	Pid1Note note;

	/* If bubblewrap is killed as it starts, its child waits for ever with our pipes open. */
	TEMP_FAILURE_RETRY(poll(watched, G_N_ELEMENTS(watched), -1));
	if (watched[0].revents && receive(sandbox, &note) && note.event == PID1_READY)
		return true;
	file_close(errors);
	file_close(&sandbox->socket);
	process_wait(sandbox->bwrap);
	sandbox->bwrap = 0;

	char chunk[TAIL_KEPT];
	ssize_t got =
		is_readable(sandbox->errors) ? read(sandbox->errors, chunk, sizeof(chunk)) : 0;
	g_autofree char *said = text_salvage(chunk, (size_t)MAX(got, 0));
	const char *complaint = text_is_blank(said) ? "bwrap gave no reason" : g_strstrip(said);

	return fail(error, ERROR_FAILED, "%s; %s", complaint, bwrap_cure(complaint));
}

static bool release(const Sandbox *sandbox, const Prelude *prelude, GError **error)
{
	if (prelude->perform && !prelude->perform(prelude->data, error))
		return false;
	/* If nobody listens, await_ready says why. */
	send(sandbox->socket, "", 1, MSG_NOSIGNAL);
	return true;
}

static bool start_proxy(Sandbox *sandbox, const SandboxSpec *spec, int errors, GError **error)
{
	g_auto(Fd) listener = sandbox_take_listener(sandbox, SERVICE_PROXY);

	return !proxy_is_wanted(spec) ||
	       proxy_start(&sandbox->proxy, spec, listener, errors, error);
}

Sandbox *sandbox_start(const SandboxSpec *spec, GError **error)
{
	g_autoptr(Sandbox) sandbox = g_new(Sandbox, 1);
	g_auto(Fd) errors = -1;

	*sandbox = (Sandbox){ .socket = -1,
			      .output = -1,
			      .errors = -1,
			      .out = -1,
			      .services = bwrap_services(spec),
			      .report = spec->report,
			      .log = spec->log,
			      .trims_report = spec->trims_report,
			      .program = g_strdup(spec->argv[0]),
			      .memory = spec->memory,
			      .processes = spec->processes,
			      .status = -1 };
	memset(sandbox->listeners, -1, sizeof(sandbox->listeners));
	if (spawn(sandbox, spec, &errors, error) && release(sandbox, &spec->prelude, error) &&
	    await_ready(sandbox, &errors, error) && start_proxy(sandbox, spec, errors, error))
		return g_steal_pointer(&sandbox);
	g_prefix_error(error, "the sandbox did not start, so nothing ran: ");
	return NULL;
}

Fd sandbox_take_listener(Sandbox *sandbox, Service service)
{
	return g_steal_fd(&sandbox->listeners[service]);
}

char *sandbox_service_url(Service service)
{
	return g_strdup_printf("http://" SERVICE_ADDRESS ":%d", SERVICE_FIRST_PORT + (int)service);
}

Fd sandbox_take_errors(Sandbox *sandbox)
{
	return g_steal_fd(&sandbox->errors);
}

int sandbox_status(const Sandbox *sandbox)
{
	return sandbox->status;
}

int sandbox_out(const Sandbox *sandbox)
{
	return sandbox->out;
}

static bool pump(Sandbox *sandbox, struct pollfd *stream, GError **error)
{
	char chunk[TAIL_KEPT];
	ssize_t got =
		stream->revents ? TEMP_FAILURE_RETRY(read(stream->fd, chunk, sizeof(chunk))) : 0;

	if (got <= 0) {
		stream->fd = stream->revents ? -1 : stream->fd;
		return true;
	}
	if (stream->fd == sandbox->errors)
		return tail_append(sandbox->log, chunk, (size_t)got, error);
	if (sandbox->trims_report)
		return tail_append(sandbox->report, chunk, (size_t)got, error);
	sandbox->reported += (size_t)got;
	if (sandbox->reported <= SANDBOX_REPORT_LIMIT)
		return file_write_fd(sandbox->report, chunk, (size_t)got, "the report", error);
	file_refuse_size("the report", SANDBOX_REPORT_LIMIT, error);
	return false;
}

static bool judge(const Sandbox *sandbox, const Pid1Note *note, GError **error)
{
	g_autofree char *memory = file_format_size((guint64)sandbox->memory);

	switch (note->event) {
	case PID1_NOT_STARTED:
		return fail(error, ERROR_FAILED,
			    "cannot start %s: %s; a run sees only /agent, /desk, the system's /usr "
			    "and the folders in programs:",
			    sandbox->program, g_strerror(note->value));
	case PID1_OVER_MEMORY:
		return fail(
			error, ERROR_FAILED,
			"it used more than %s of memory; mend it, or raise limits: {memory: ...}",
			memory);
	case PID1_OVER_PROCESSES:
		return fail(
			error, ERROR_FAILED,
			"it ran more than %d processes; mend it, or raise limits: {processes: ...}",
			(int)sandbox->processes);
	case PID1_OVER_DISK:
		return fail(error, ERROR_INVALID, "it wrote more than the limit of %d MiB to disk",
			    2 * PID1_FILE_LIMIT_MIB);
	default:
		if (note->value == 128 + SIGXFSZ)
			return fail(error, ERROR_INVALID,
				    "it wrote a file past the limit of %d MiB",
				    PID1_FILE_LIMIT_MIB);
		return note->value == 0 || fail(error, ERROR_FAILED, "%s exited with status %d",
						sandbox->program, note->value);
	}
}

bool sandbox_has_ended(const Sandbox *sandbox)
{
	return is_readable(sandbox->socket);
}

bool sandbox_wait(Sandbox *sandbox, GError **error)
{
	struct pollfd watched[] = { { .fd = sandbox->output, .events = POLLIN },
				    { .fd = sandbox->errors, .events = POLLIN },
				    { .fd = sandbox->socket, .events = POLLIN } };
	Pid1Note note;

	/* Once the last note is there every writer is dead, so empty pipes mean that all is read.
	 */
	for (bool ended = false;;) {
		if (TEMP_FAILURE_RETRY(poll(watched, G_N_ELEMENTS(watched), -1)) < 0)
			return fail_errno(error, "wait for the sandbox");
		if (ended && !watched[0].revents && !watched[1].revents)
			break;
		ended = watched[2].revents;
		if (!pump(sandbox, &watched[0], error) || !pump(sandbox, &watched[1], error))
			return false;
	}
	if (!receive(sandbox, &note))
		return fail(error, ERROR_FAILED, "the sandbox was killed");
	if (note.event == PID1_EXITED)
		sandbox->status = note.value;
	return judge(sandbox, &note, error);
}
