/* Runs a program under bubblewrap, with a read-only system, only the folders that it is given, and
 * no network but its services. There is no other way to run one: if this fails, nothing runs. */
#pragma once
#include "base/file.h"
#include "office/rules.h"
#include "sandbox/protocol.h"

enum {
	SANDBOX_REPORT_LIMIT = MIB,
};

typedef enum {
	MOUNT_READ,
	MOUNT_WRITE,
	MOUNT_MEMORY, /* an empty folder that ends with the sandbox */
	MOUNT_FOLDER, /* an empty folder inside an earlier mount */
	MOUNT_TEXT,   /* a read-only file; `from` is its content, which never touches the disk */
} MountKind;

typedef struct {
	MountKind kind;
	const char *from, *to;
} Mount;

/* Work for the time that bubblewrap takes. The program starts only once it has succeeded. */
typedef struct {
	bool (*perform)(void *data, GError **error);
	void *data;
} Prelude;

/* Any pointer but `argv` may be NULL. */
typedef struct {
	/* A first word such as "reeve-agent" means that program of Reeve's own. */
	const char *const *argv;
	bool is_reeves;
	/* NAME=VALUE, over PATH, HOME and LANG. They are in no argument list, so may be secrets. */
	const char *const *env;
	const Mount *mounts; /* besides the system, /tmp and /out */
	size_t mount_count;
	const char *const *programs; /* as programs_read gives them */
	const char *folder;	     /* to start in */
	/* The office's folder and rules. It is kept from that folder, from the files of its sources
	 * and channels, and from the hosts of its models. */
	const char *private;
	const Rules *rules;
	gint64 memory, processes;
	Prelude prelude;

	bool gateway, tools; /* the caller serves these: see sandbox_take_listener */
	/* As network_read gives it. If it has an entry, reeve-proxy serves the sandbox for as long
	 * as that lives, and its refusals join standard error. */
	const char *const *network;

	/* Files that receive standard output, and the end of standard error. With a `report` of 0,
	 * standard output joins standard error. */
	int report, log;
	bool trims_report; /* as the log is trimmed, so that no report is too long */
	int talk;	   /* unless 0, a socket to be its standard input and output */
} SandboxSpec;

typedef struct Sandbox Sandbox;

/* Returns once the sandbox stands. The error names the cure where one is known. */
Sandbox *sandbox_start(const SandboxSpec *spec, GError **error);
/* Kills what is left. */
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/* Hands over the listening socket that the program reaches at sandbox_service_url. */
Fd sandbox_take_listener(Sandbox *sandbox, Service service);
char *sandbox_service_url(Service service);
/* Hands over the pipe of its standard error, for a sandbox that nobody waits for. Someone must
 * read it, or the program blocks. */
Fd sandbox_take_errors(Sandbox *sandbox);

/* Whether sandbox_wait would return at once. */
bool sandbox_has_ended(const Sandbox *sandbox);
/* Returns when nothing in the sandbox is alive. Fails unless the program exited with 0;
 * too much output is ERROR_INVALID. */
bool sandbox_wait(Sandbox *sandbox, GError **error);
/* After sandbox_wait: the program's exit status, or -1 if it did not get to exit. */
int sandbox_status(const Sandbox *sandbox);
/* /out, to be read after sandbox_wait. */
int sandbox_out(const Sandbox *sandbox);
