#include "agent/converse.h"

#include "agent/caller.h"
#include "agent/prompt.h"
#include "base/text.h"

enum {
	TURNS = 30,
	CALLS_A_TURN = 64,
	CORRECTIONS = 3,
	SAME_FAILURES = 3,
};

typedef struct {
	Work *work;
	const Dialect *dialect;
	GPtrArray *tools;
	json_t *request;
	json_t *messages; /* lent by `request` */
	json_t *failures; /* how often each call has failed */
	int corrections;
} Conversation;

static void conversation_clear(Conversation *conversation)
{
	g_ptr_array_unref(conversation->tools);
	json_decref(conversation->request);
	json_decref(conversation->failures);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Conversation, conversation_clear)

static void say(Conversation *conversation, const char *text)
{
	json_array_append_new(conversation->messages,
			      json_pack("{ss so}", "role", "user", "content", json_text(text)));
}

static bool count_correction(Conversation *conversation, const char *problem, GError **error)
{
	return ++conversation->corrections <= CORRECTIONS ||
	       fail(error, ERROR_FAILED, "the model still errs after %d corrections: %s",
		    CORRECTIONS, problem);
}

static bool count_failure(Conversation *conversation, const ToolCall *call, const char *problem,
			  GError **error)
{
	g_autofree char *sorted = json_dumps(call->arguments, JSON_SORT_KEYS);
	g_autofree char *key = text_hash(32, call->name, sorted ? sorted : call->written, NULL);
	gint64 count = json_get_int(conversation->failures, key) + 1;

	json_object_set_new(conversation->failures, key, json_integer(count));
	return count < SAME_FAILURES ||
	       fail(error, ERROR_FAILED, "the model made the same failing call %d times: %s",
		    SAME_FAILURES, problem);
}

static bool ends_run(const Conversation *conversation, const ToolCall *call)
{
	const Tool *tool = toolbox_find(conversation->tools, call->name);

	return tool && tool->ends_run;
}

/* The tool, if the call is one that it could take. */
static const Tool *check_call(const Conversation *conversation, const Turn *turn,
			      const ToolCall *call, GError **error)
{
	const Tool *tool = toolbox_find(conversation->tools, call->name);

	if (!tool) {
		g_autoptr(json_t) names = json_array();

		for (guint i = 0; i < conversation->tools->len; i++)
			json_array_append_new(
				names, json_string(((Tool *)conversation->tools->pdata[i])->name));

		g_autofree char *list = brief_join(names);

		error_set(error, ERROR_INVALID, "there is no tool \"%s\"; the tools are %s",
			  call->name, list);
		return NULL;
	}
	for (guint i = 0; tool->ends_run && i < turn->calls->len; i++) {
		if (turn->calls->pdata[i] != call &&
		    ends_run(conversation, turn->calls->pdata[i])) {
			error_set(error, ERROR_INVALID,
				  "only one call can end the work; choose one");
			return NULL;
		}
	}
	return toolbox_check(tool, call->arguments, error) ? tool : NULL;
}

static bool has_failure(const Turn *turn)
{
	for (guint i = 0; i < turn->calls->len; i++)
		if (((ToolCall *)turn->calls->pdata[i])->has_failed)
			return true;
	return false;
}

/* Gives the call its result. A failure here is the whole run's. */
static bool run_call(Conversation *conversation, const Turn *turn, ToolCall *call, bool *has_erred,
		     GError **error)
{
	g_autoptr(GError) problem = NULL;
	const Tool *tool = check_call(conversation, turn, call, &problem);

	/* A reply may speak of the very work that has just failed. */
	if (tool && tool->ends_run && has_failure(turn)) {
		call->has_failed = true;
		call->result = g_strdup("Error: not done, since another of these calls failed");
		return true;
	}
	call->result = tool ? tool->run(conversation->work, call->arguments, &problem) : NULL;
	if (call->result)
		return true;
	call->has_failed = true;
	call->result = g_strconcat("Error: ", problem->message, NULL);
	if (!count_failure(conversation, call, problem->message, error))
		return false;
	if (tool || *has_erred)
		return true;
	*has_erred = true;
	return count_correction(conversation, problem->message, error);
}

static bool take_calls(Conversation *conversation, const Turn *turn, GError **error)
{
	bool has_erred = false;

	if (turn->calls->len > CALLS_A_TURN)
		return fail(error, ERROR_FAILED, "the model made more than %d calls at once",
			    CALLS_A_TURN);
	/* A call that ends the run goes last. */
	for (int is_last = 0; is_last <= 1; is_last++) {
		for (guint i = 0; i < turn->calls->len; i++) {
			ToolCall *call = turn->calls->pdata[i];

			if (ends_run(conversation, call) == is_last &&
			    !run_call(conversation, turn, call, &has_erred, error))
				return false;
		}
	}
	conversation->dialect->add_results(conversation->messages, turn->calls);
	return true;
}

static bool conclude(Work *work, const char *text, GError **error)
{
	bool is_reply = brief_can_reply(work->brief);

	if (toolbox_is_written_call(text, is_reply))
		return fail(error, ERROR_INVALID,
			    "a tool call was written as plain text; make a real call, or answer "
			    "without naming a tool");
	if (is_reply)
		return work_reply(work, text, error);
	work->conclusion = g_strstrip(g_strdup(text));
	return true;
}

static bool take_text(Conversation *conversation, const char *text, GError **error)
{
	g_autoptr(GError) problem = NULL;

	if (text_is_blank(text))
		return fail(error, ERROR_FAILED, "the model's answer is empty");
	if (conclude(conversation->work, text, &problem))
		return true;

	g_autofree char *correction = g_strconcat("Error: ", problem->message, NULL);

	say(conversation, correction);
	return count_correction(conversation, problem->message, error);
}

static bool take_turn(Conversation *conversation, GError **error)
{
	const Dialect *dialect = conversation->dialect;
	g_autoptr(json_t) response = caller_ask(dialect, conversation->request, error);
	g_autoptr(Turn) turn = turn_new();

	if (!response || !dialect->read_turn(turn, conversation->messages, response, error))
		return false;
	return turn->calls->len ? take_calls(conversation, turn, error)
				: take_text(conversation, turn->text->str, error);
}

bool converse(Work *work, GError **error)
{
	const Brief *brief = work->brief;
	const Dialect *dialect = dialect_find(brief->api, error);
	g_autofree char *system = dialect ? prompt_system(brief, error) : NULL;

	if (!system)
		return false;

	g_autofree char *task = prompt_task(brief);
	g_auto(Conversation) conversation = { .work = work,
					      .dialect = dialect,
					      .tools = toolbox_offer(brief),
					      .failures = json_object() };

	conversation.request = dialect->new_request(brief->model, system, conversation.tools);
	conversation.messages = json_object_get(conversation.request, "messages");
	say(&conversation, task);
	for (int turns = 0; !work->conclusion; turns++) {
		if (turns == TURNS)
			return fail(
				error, ERROR_FAILED,
				"the model had not finished after %d turns; give it a smaller job",
				TURNS);
		if (!take_turn(&conversation, error))
			return false;
	}
	return true;
}
