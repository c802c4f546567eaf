#include "run/wire.h"

#include "base/process.h"
#include "sandbox/gateway.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
	OUTPUT_LIMIT = 32 * MIB,
};

bool wire_open(Wire *wire, Fd *guard_end, GError **error)
{
	Fd *files[] = { &wire->report, &wire->log, &wire->transcript, &wire->server_log };
	int ends[2];

	*wire = WIRE_CLOSED;
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		*files[i] = process_memory_file("", error);
		if (*files[i] < 0)
			return false;
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(error, "make a socket");
	wire->socket = ends[0];
	*guard_end = ends[1];
	return true;
}

void wire_clear(Wire *wire)
{
	file_close(&wire->socket);
	file_close(&wire->report);
	file_close(&wire->log);
	file_close(&wire->transcript);
	file_close(&wire->server_log);
}

void wire_tell(const Wire *wire, const char *event, const json_t *value)
{
	g_autoptr(json_t) note = json_pack("{s:s, s:O?}", "event", event, "value", value);
	g_autofree char *text = json_line(note);
	g_autofree char *line = g_strconcat(text, "\n", NULL);

	if (!file_write_fd(wire->socket, line, strlen(line), "the guard's socket", NULL))
		_exit(1);
}

void wire_ask_to_apply(const Wire *wire)
{
	char answer;

	wire_tell(wire, WIRE_APPLY, NULL);
	if (TEMP_FAILURE_RETRY(read(wire->socket, &answer, 1)) != 1)
		_exit(1);
}

void wire_empty_files(const Wire *wire)
{
	const Fd files[] = { wire->report, wire->log, wire->transcript, wire->server_log };

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		if (ftruncate(files[i], 0) < 0 || lseek(files[i], 0, SEEK_SET) < 0)
			_exit(1);
}

char *wire_transcript(const Wire *wire, GError **error)
{
	return process_memory_text(wire->transcript, OUTPUT_LIMIT, error);
}

void wire_read_files(const Wire *wire, json_t *record)
{
	g_autofree char *report = process_memory_text(wire->report, OUTPUT_LIMIT, NULL);
	g_autofree char *own = process_memory_text(wire->log, OUTPUT_LIMIT, NULL);
	g_autofree char *servers = process_memory_text(wire->server_log, OUTPUT_LIMIT, NULL);
	g_autofree char *log = g_strconcat(servers ? servers : "", own, NULL);
	g_autofree char *transcript = wire_transcript(wire, NULL);
	Spend spend = gateway_spend(transcript ? transcript : "");

	json_set_text(record, "report", report);
	json_set_text(record, "log", log);
	json_set_text(record, "transcript", transcript);
	json_set_int(record, "tokens", spend.tokens);
	json_set_int(record, "cost", spend.money);
	if (json_object_get(record, "bounds") &&
	    (!transcript || !gateway_verdict(transcript, NULL)))
		json_object_set_new(record, "ran_out", json_true());
}
