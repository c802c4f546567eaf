/* reeve-pid1: the first process in every sandbox. It trusts only its arguments and the socket to
 * Reeve. The program that it starts can neither signal, trace nor read it.
 * usage: reeve-pid1 MEMORY_BYTES PROCESSES SERVICE_BITS PROGRAM... */
#include "pid1/confine.h"
#include "pid1/usage.h"
#include "sandbox/protocol.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	MEASURE_EVERY_MS = 40,
};

static _Noreturn void die(const char *action)
{
	fprintf(stderr, "reeve-pid1: cannot %s: %s\n", action, strerror(errno));
	_exit(1);
}

static void tell(Pid1Note note, const int *fds, size_t count)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE((1 + SERVICE_COUNT) * sizeof(int))];
	} control = { .bytes = { 0 } };
	struct iovec data = { .iov_base = &note, .iov_len = sizeof(note) };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };

	if (count) {
		control.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(count * sizeof(int)),
						   .cmsg_level = SOL_SOCKET,
						   .cmsg_type = SCM_RIGHTS };
		memcpy(CMSG_DATA(&control.header), fds, count * sizeof(int));
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(count * sizeof(int));
	}
	if (sendmsg(PID1_SOCKET, &message, MSG_NOSIGNAL) < 0)
		die("reach Reeve");
}

static int listen_for(Service service)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(SERVICE_FIRST_PORT + service),
				       .sin_addr.s_addr = inet_addr(SERVICE_ADDRESS) };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		die("listen on loopback");
	return fd;
}

/* Reeve's descriptor keeps /out, which is only memory, alive after the sandbox is gone. */
static void hand_over(unsigned long services)
{
	int fds[1 + SERVICE_COUNT] = { open("/out", O_RDONLY | O_DIRECTORY | O_CLOEXEC) };
	size_t count = 1;

	if (fds[0] < 0)
		die("open /out");
	for (Service service = 0; service < SERVICE_COUNT; service++)
		if (services & 1U << service)
			fds[count++] = listen_for(service);
	tell((Pid1Note){ .event = PID1_READY }, fds, count);
	while (count)
		close(fds[--count]);
}

/* Of two with one name, the later counts. */
static bool unmark_variables(void)
{
	size_t mark = strlen(PID1_VARIABLE_MARK);
	char **given = environ;

	for (environ = NULL; *given; given++)
		if (putenv(*given + (strncmp(*given, PID1_VARIABLE_MARK, mark) == 0 ? mark : 0)))
			return false;
	return true;
}

/* Returns -1 with errno set when the program could not be confined or started. */
static pid_t start(char **argv, const Limits *limits)
{
	int report[2], number = 0;
	sigset_t none;

	if (pipe2(report, O_CLOEXEC) < 0)
		die("make a pipe");

	pid_t pid = fork();

	if (pid == 0) {
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		signal(SIGPIPE, SIG_DFL);
		if (unmark_variables() && confine(limits))
			execvp(argv[0], argv);
		number = errno;
		_exit(write(report[1], &number, sizeof(number)) < 0 ? 126 : 127);
	}
	if (pid < 0)
		die("fork");
	close(report[1]);
	if (read(report[0], &number, sizeof(number)) > 0)
		pid = -1;
	close(report[0]);
	errno = number;
	return pid;
}

static long long steady_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static Pid1Note supervise(pid_t program, int signals, const Limits *limits)
{
	struct pollfd watched[] = { { .fd = signals, .events = POLLIN }, { .fd = PID1_SOCKET } };
	long long measured = steady_ms();

	for (;;) {
		struct signalfd_siginfo ignored;
		int status;

		poll(watched, 2, MEASURE_EVERY_MS);
		if (watched[1].revents)
			_exit(1);
		if (watched[0].revents && read(signals, &ignored, sizeof(ignored)) < 0)
			die("read a signal");

		pid_t ended;

		while ((ended = waitpid(-1, &status, WNOHANG)) > 0 &&
		       steady_ms() - measured < MEASURE_EVERY_MS && ended != program)
			continue;
		if (ended == program)
			return (Pid1Note){ PID1_EXITED, WIFEXITED(status)
								? WEXITSTATUS(status)
								: 128 + WTERMSIG(status) };
		if (steady_ms() - measured < MEASURE_EVERY_MS)
			continue;

		Pid1Event excess = usage_excess(limits);

		if (excess != PID1_READY)
			return (Pid1Note){ .event = excess };
		measured = steady_ms();
		/* The signal that was read may have stood for children that are not yet reaped. */
		raise(SIGCHLD);
	}
}

int main(int argc, char **argv)
{
	sigset_t children;

	if (argc < 5 || getpid() != 1) {
		fputs("reeve-pid1 is started by Reeve, inside a sandbox\n", stderr);
		return 2;
	}

	Limits limits = usage_begin(strtoll(argv[1], NULL, 10), strtoll(argv[2], NULL, 10));

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);

	int signals = signalfd(-1, &children, SFD_CLOEXEC);

	/* If memory runs out before the next measurement, the kernel should pick the sandbox. */
	FILE *score = fopen("/proc/self/oom_score_adj", "we");

	if (score) {
		fputs("1000", score);
		fclose(score);
	}
	if (signals < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
	    fcntl(PID1_SOCKET, F_SETFD, FD_CLOEXEC) < 0)
		die("prepare");
	umask(022);
	hand_over(strtoul(argv[3], NULL, 10));
	if (recv(PID1_SOCKET, &(char){ 0 }, 1, 0) != 1)
		_exit(1);

	pid_t program = start(argv + 4, &limits);
	Pid1Note last = program < 0 ? (Pid1Note){ PID1_NOT_STARTED, errno }
				    : supervise(program, signals, &limits);

	do
		kill(-1, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR);
	tell(last, NULL, 0);
	_exit(0);
}
