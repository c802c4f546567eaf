/* Anthropic's Messages API. */
#include "agent/dialect.h"

enum {
	OUTPUT_TOKENS = 8192,
};

static json_t *new_request(const char *model, const char *system, const GPtrArray *tools)
{
	json_t *offered = json_array();

	for (guint i = 0; i < tools->len; i++) {
		const Tool *tool = tools->pdata[i];

		json_array_append_new(offered, json_pack("{ss ss so}", "name", tool->name,
							 "description", tool->description,
							 "input_schema", toolbox_schema(tool)));
	}
	return json_pack("{ss si so s[] so}", "model", model, "max_tokens", OUTPUT_TOKENS, "system",
			 json_text(system), "messages", "tools", offered);
}

static bool read_turn(Turn *turn, json_t *messages, const json_t *response, GError **error)
{
	json_t *content = json_object_get(response, "content"), *block;
	size_t i;

	if (!json_is_array(content))
		return fail(error, ERROR_FAILED,
			    "the answer is not an Anthropic message; check api and url in "
			    "policies/models.yaml");
	if (!turn_check_stop(json_get_text(response, "stop_reason"), error))
		return false;
	turn_add_text(turn, content);
	json_array_foreach (content, i, block) {
		if (g_strcmp0(json_get_text(block, "type"), "tool_use") != 0)
			continue;

		const ToolCall *call = turn_add_call(turn, json_get_text(block, "id"),
						     json_get_text(block, "name"),
						     json_object_get(block, "input"));

		/* Servers check the calls in the history, so a broken one goes back mended. */
		json_object_set_new(block, "id", json_string(call->id));
		if (!json_is_object(json_object_get(block, "input")))
			json_object_set_new(block, "input", json_object());
	}
	/* Whole, since thinking blocks are signed. */
	json_array_append_new(messages,
			      json_pack("{ss sO}", "role", "assistant", "content", content));
	return true;
}

static void add_results(json_t *messages, const GPtrArray *calls)
{
	json_t *results = json_array();

	for (guint i = 0; i < calls->len; i++) {
		const ToolCall *call = calls->pdata[i];

		json_array_append_new(results, json_pack("{ss ss so sb}", "type", "tool_result",
							 "tool_use_id", call->id, "content",
							 json_text(call->result), "is_error",
							 call->has_failed));
	}
	json_array_append_new(messages, json_pack("{ss so}", "role", "user", "content", results));
}

static bool is_retried(int status, const json_t *response G_GNUC_UNUSED)
{
	return status == 429 || status >= 500;
}

const Dialect dialect_anthropic = {
	.name = "anthropic",
	.url_variable = "ANTHROPIC_BASE_URL",
	.path = "/v1/messages",
	.new_request = new_request,
	.read_turn = read_turn,
	.add_results = add_results,
	.is_retried = is_retried,
};
