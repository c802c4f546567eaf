/* What reeve-pid1, inside a sandbox, tells Reeve over the socket at descriptor 3. */
#pragma once

enum {
	PID1_SOCKET = 3,
	/* On the sandbox's own loopback, where nothing else can be listening. */
	PID1_GATEWAY_PORT = 7338,
	PID1_FILE_LIMIT_MIB = 512,
};

typedef enum {
	PID1_READY,	  /* comes with /out and, if asked for, the gateway's listening socket */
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
