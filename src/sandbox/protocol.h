/* What reeve-pid1, inside a sandbox, tells Reeve over the socket at descriptor 3. Reeve sends
 * it one byte, which lets the program start. */
#pragma once

/* A service is a listener on the sandbox's own loopback, served from outside. The address is not
 * 127.0.0.1, so that NO_PROXY can tell the services from a listed port of the host. */
#define SERVICE_ADDRESS "127.0.0.38"

typedef enum {
	SERVICE_GATEWAY,
	SERVICE_PROXY,
	SERVICE_TOOLS,
	SERVICE_COUNT,
} Service;

/* Marks the variables that are for the program. Under their own names, one such as LD_PRELOAD
 * would bind bubblewrap and reeve-pid1, which are not confined. */
#define PID1_VARIABLE_MARK "INSIDE_"

enum {
	SERVICE_FIRST_PORT = 7338,
	PID1_SOCKET = 3,
	PID1_FILE_LIMIT_MIB = 512,
};

typedef enum {
	PID1_READY,	  /* comes with /out, then the listener of each service asked for */
	PID1_EXITED,	  /* the value is the status, as a shell gives it */
	PID1_NOT_STARTED, /* the value is errno */
	PID1_OVER_MEMORY,
	PID1_OVER_PROCESSES,
	PID1_OVER_DISK,
} Pid1Event;

/* Any note but PID1_READY is the last, and means that nothing else in the sandbox is alive. */
typedef struct {
	Pid1Event event;
	int value;
} Pid1Note;
