#include "gateway/transcript.h"

#include "base/file.h"

#include <string.h>
#include <unistd.h>

enum {
	BRIEF_LINE_LIMIT = 100,
	/* What is left once every call is sure of room for its status and tokens. */
	FULL_LINES_LIMIT = 16 * MIB - TRANSCRIPT_CALLS * BRIEF_LINE_LIMIT,
};

void transcript_clear(Transcript *transcript)
{
	json_decref(transcript->last_request);
}

/* Takes out of `request` what it repeats from `last`, and says what that was. */
static json_t *cut_repeats(json_t *request, const json_t *last)
{
	const json_t *messages = json_object_get(request, "messages");
	const json_t *earlier = json_object_get(last, "messages");
	json_t *repeated = json_object();
	size_t same = 0;

	while (json_equal(json_array_get(messages, same), json_array_get(earlier, same)))
		same++;
	if (same > 0) {
		json_t *fresh = json_array();

		for (size_t i = same; i < json_array_size(messages); i++)
			json_array_append(fresh, json_array_get(messages, i));
		json_object_set_new(request, "messages", fresh);
		json_object_set_new(repeated, "messages", json_integer((json_int_t)same));
	}
	for (const char *const *name = (const char *[]){ "system", "tools", NULL }; *name; name++) {
		if (json_equal(json_object_get(request, *name), json_object_get(last, *name))) {
			json_object_del(request, *name);
			json_object_set_new(repeated, *name, json_true());
		}
	}
	return repeated;
}

static char *format_line(const RelayCall *call, json_t *request, json_t *repeated, json_t *response)
{
	g_autoptr(json_t) entry = json_pack(
		"{sO* sO* si sO* sI sI}", "request", request, "repeated", repeated, "status",
		call->status, "response", response, "input_tokens", (json_int_t)call->input_tokens,
		"output_tokens", (json_int_t)call->output_tokens);
	g_autofree char *line = json_line(entry);

	return g_strconcat(line, "\n", NULL);
}

static char *full_line(Transcript *transcript, const RelayCall *call)
{
	g_autoptr(json_t) request = call->request ? json_copy(call->request) : json_null();
	g_autoptr(json_t) repeated = cut_repeats(request, transcript->last_request);

	json_decref(transcript->last_request);
	transcript->last_request = json_incref(call->request);
	return format_line(call, request, json_object_size(repeated) ? repeated : NULL,
			   call->response);
}

bool transcript_add(Transcript *transcript, const RelayCall *call, GError **error)
{
	g_autofree char *line = transcript->is_brief ? NULL : full_line(transcript, call);

	if (!line || transcript->size + strlen(line) > FULL_LINES_LIMIT) {
		transcript->is_brief = true;
		g_free(line);
		line = format_line(call, NULL, NULL, NULL);
	}
	transcript->calls++;
	transcript->size += strlen(line);
	return file_write_fd(STDOUT_FILENO, line, strlen(line), "the transcript", error);
}
