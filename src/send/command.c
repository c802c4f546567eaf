/* Hands an item to the owner's own program. Nothing of the item reaches a shell: it is on standard
 * input, and an action's parameters are whole arguments. */
#include "base/process.h"
#include "base/text.h"
#include "office/action.h"
#include "send/carrier.h"

#include <fcntl.h>
#include <signal.h>
#include <sysexits.h>

enum {
	COMMAND_SECONDS = 120,
	OUTPUT_LIMIT = 16 * MIB,
};

static GStrv arguments(const Channel *channel, const Parcel *parcel)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	const json_t *action = json_object_get(channel->actions, parcel->message->action);

	g_strv_builder_addv(words, (const char **)channel->run);
	json_each (template, json_object_get(action, "args")) {
		g_autofree char *word =
			action_fill(json_string_value(template), parcel->params, false);

		g_strv_builder_add(words, word);
	}
	return g_strv_builder_end(words);
}

static GStrv environment(const Transport *transport, const Parcel *parcel, const char *folder)
{
	const Message *message = parcel->message;
	g_auto(GStrv) recipients = message_recipients(message);
	g_autofree char *to = g_strjoinv(",", recipients);
	const char *const values[][2] = {
		{ "REEVE_ID", parcel->uid },	       { "REEVE_TO", to },
		{ "REEVE_SUBJECT", message->subject }, { "REEVE_ACTION", message->action },
		{ "REEVE_TOKEN", transport->secret },  { "REEVE_ATTACHMENTS", folder }
	};
	GStrv env = process_git_environment();

	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		env = g_environ_setenv(env, values[i][0], values[i][1] ? values[i][1] : "", true);
	return env;
}

static bool lay_out_attachments(const Message *message, const char *folder, GError **error)
{
	for (guint i = 0; i < message->attachments->len; i++) {
		const Attachment *attachment = message->attachments->pdata[i];
		g_autofree char *path = g_build_filename(folder, attachment->path, NULL);

		if (!file_write(AT_FDCWD, path, g_bytes_get_data(attachment->content, NULL),
				g_bytes_get_size(attachment->content), 0600, error))
			return false;
	}
	return true;
}

/* As sendmail has them. Any other failure may have come after the act. */
static Delivery judge_status(int status)
{
	switch (status) {
	case EX_OK:
		return DELIVERY_SENT;
	case EX_TEMPFAIL:
		return DELIVERY_DEFERRED;
	case EX_USAGE:
	case EX_DATAERR:
	case EX_NOUSER:
	case EX_NOHOST:
	case EX_UNAVAILABLE:
	case EX_NOPERM:
		return DELIVERY_REFUSED;
	case EX_CONFIG:
		return DELIVERY_DOWN;
	default:
		return DELIVERY_UNKNOWN;
	}
}

static Delivery run_program(const Transport *transport, const Parcel *parcel, const char *folder,
			    GError **error)
{
	g_auto(GStrv) argv = arguments(transport->channel, parcel),
		      env = environment(transport, parcel, folder);
	g_autofree char *input =
		parcel->params ? webhook_action_body(parcel) : message_format(parcel->message);
	g_auto(Fd) in = process_memory_file(input, error);
	g_auto(Fd) said = in < 0 ? -1 : process_memory_file("", error);
	/* Not in the office, where a merged proposal could have changed a script of that name. */
	Spawn spawn = { .argv = (const char **)argv,
			.env = (const char **)env,
			.folder = folder,
			.in = in,
			.out = said,
			.err = said,
			.seconds = COMMAND_SECONDS,
			.leads_group = true };
	pid_t pid;

	if (said < 0 || !lay_out_attachments(parcel->message, folder, error))
		return DELIVERY_DOWN;
	if (!parcel_may_leave(parcel))
		return parcel_kept(error);
	if (!process_spawn(&pid, &spawn, error))
		return DELIVERY_DOWN;

	int status = process_wait(pid);
	g_autofree char *output = process_memory_text(said, OUTPUT_LIMIT, NULL);
	const char *last = output ? strrchr(g_strchomp(output), '\n') : NULL;

	if (status == 0)
		return DELIVERY_SENT;
	if (status == 128 + SIGALRM) {
		kill(-pid, SIGKILL);
		return undelivered(DELIVERY_UNKNOWN, error, "%s did not end within 2 minutes",
				   argv[0]);
	}
	return undelivered(judge_status(status), error, "%s exited with status %d%s%s", argv[0],
			   status, text_is_blank(output) ? "" : ": ",
			   last	    ? last + 1
			   : output ? output
				    : "");
}

Delivery command_deliver(Transport *transport, const Parcel *parcel, GError **error)
{
	g_autofree char *folder = g_dir_make_tmp("reeve-item-XXXXXX", error);
	Delivery delivery = folder ? run_program(transport, parcel, folder, error) : DELIVERY_DOWN;

	if (folder)
		file_remove(AT_FDCWD, folder, NULL);
	return delivery;
}
