/* Runs a program under bubblewrap, with no network, a read-only system and only the folders that
 * it is given. There is no other way to run one: if this fails, nothing runs. */
#pragma once
#include "base/file.h"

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

typedef struct {
	/* A first word such as "reeve-agent" means that program of Reeve's own. */
	const char *const *argv;
	bool is_reeves;
	const char *const *env; /* NAME=VALUE, besides PATH, HOME and LANG; may be NULL */
	const Mount *mounts;	/* besides the system, /tmp and /out */
	size_t mount_count;
	const char *folder;  /* to start in; may be NULL */
	const char *private; /* a folder to hide even if it lies in the system's; may be NULL */
	gint64 memory, processes;
	bool gateway;
	/* Files that receive standard output, and the end of standard error. */
	int report, log;
} SandboxSpec;

typedef struct Sandbox Sandbox;

/* Returns once the sandbox stands. The error names the cure where one is known. */
Sandbox *sandbox_start(const SandboxSpec *spec, GError **error);
/* Kills what is left. */
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/* Hands over the socket that the program reaches at sandbox_gateway_url. */
Fd sandbox_take_gateway(Sandbox *sandbox);
char *sandbox_gateway_url(void);
/* Returns when nothing in the sandbox is alive. Fails unless the program exited with 0;
 * too much output is ERROR_INVALID. */
bool sandbox_wait(Sandbox *sandbox, GError **error);
/* /out, to be read after sandbox_wait. */
int sandbox_out(const Sandbox *sandbox);
