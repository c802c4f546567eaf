/* What a worker tells its guard: one JSON object a line, {"event", "value"}. */
#pragma once

#include "base/file.h"
#include "base/json.h"

/* A run's record, with "timeout", "needs_arming" and "has_secrets". The guard watches it from here.
 */
#define WIRE_BEGIN "begin"
/* With true, the run waits for other runs, and its timeout does too; with false it goes on. */
#define WIRE_WAIT "wait"
/* The guard answers with one byte, and from then on leaves the switches and the run's record to
 * the worker. It may be asked twice. */
#define WIRE_APPLY "apply"
#define WIRE_END "end"
/* The job cannot go on: {"message", "busy"}. */
#define WIRE_ERROR "error"

/* The files are in memory and shared, so that the guard has a killed run's output. */
typedef struct {
	Fd socket;
	Fd report, log, transcript;
	Fd server_log; /* what MCP servers said, already masked */
} Wire;

#define WIRE_CLOSED ((Wire){ -1, -1, -1, -1, -1 })

/* Makes the files, and gives the guard's end of the socket. */
bool wire_open(Wire *wire, Fd *guard_end, GError **error);
void wire_clear(Wire *wire);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wire, wire_clear)

/* A worker whose guard is gone ends here. */
void wire_tell(const Wire *wire, const char *event, const json_t *value);
void wire_ask_to_apply(const Wire *wire);

void wire_empty_files(const Wire *wire);
char *wire_transcript(const Wire *wire, GError **error);
/* Copies them into the run's "report", "log" and "transcript", and counts its "tokens" and "cost".
 */
void wire_read_files(const Wire *wire, json_t *record);
