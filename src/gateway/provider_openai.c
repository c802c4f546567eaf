/* Chat Completions, without what reaches out (hosted tools, web_search_options, URLs, file ids),
 * keeps data at the provider (store) or multiplies the bill (service_tier). */
#include "gateway/provider.h"

static const Shape image[] = { { .type = "", .plain = "detail", .data_urls = "url" }, { 0 } };
static const Shape file[] = { { .type = "", .plain = "filename", .data_urls = "file_data" },
			      { 0 } };

static const Shape parts[] = {
	{ .type = "text", .plain = "text" },
	{ .type = "refusal", .plain = "refusal" },
	{ .type = "image_url",
	  .children = (const ShapeChild[]){ { .name = "image_url", .shapes = image }, { 0 } } },
	{ .type = "file",
	  .children = (const ShapeChild[]){ { .name = "file", .shapes = file }, { 0 } } },
	{ 0 },
};

static const Shape invocation[] = { { .type = "", .plain = "name arguments input" }, { 0 } };

static const ShapeChild call_children[] = {
	{ .name = "function", .shapes = invocation },
	{ .name = "custom", .shapes = invocation },
	{ 0 },
};

/* A call that was made, or the one that tool_choice asks for. */
static const Shape calls[] = {
	{ .type = "function", .plain = "id index", .children = call_children },
	{ .type = "custom", .plain = "id index", .children = call_children },
	{ 0 },
};

static const ShapeChild message_children[] = {
	{ .name = "content", .shapes = parts, .or_text = true },
	{ .name = "tool_calls", .shapes = calls },
	{ 0 },
};

static const Shape messages[] = {
	{ .type = "",
	  .plain = "role name tool_call_id refusal annotations reasoning reasoning_content",
	  .children = message_children },
	{ 0 },
};

static const Shape definition[] = {
	{ .type = "", .plain = "name description strict", .schemas = "parameters schema format" },
	{ 0 },
};

static const Shape tools[] = {
	{ .type = "function",
	  .children = (const ShapeChild[]){ { .name = "function", .shapes = definition }, { 0 } } },
	{ .type = "custom",
	  .children = (const ShapeChild[]){ { .name = "custom", .shapes = definition }, { 0 } } },
	{ 0 },
};

static const ShapeChild format_children[] = {
	{ .name = "json_schema", .shapes = definition },
	{ 0 },
};

static const Shape formats[] = {
	{ .type = "text" },
	{ .type = "json_object" },
	{ .type = "json_schema", .children = format_children },
	{ 0 },
};

static const ShapeChild request_children[] = {
	{ .name = "messages", .shapes = messages },
	{ .name = "tools", .shapes = tools },
	{ .name = "tool_choice", .shapes = calls, .or_text = true },
	{ .name = "response_format", .shapes = formats },
	{ 0 },
};

static const Shape request[] = {
	{ .type = "",
	  .plain = "model stream n max_tokens max_completion_tokens temperature top_p seed stop "
		   "frequency_penalty presence_penalty logprobs top_logprobs parallel_tool_calls "
		   "reasoning_effort verbosity prompt_cache_key safety_identifier user",
	  .opaque = "logit_bias",
	  .children = request_children },
	{ 0 },
};

const Provider provider_openai = {
	.name = "openai",
	.path = "/chat/completions",
	.key_header = "Authorization: Bearer ",
	.request = request,
	.input_usage = { "prompt_tokens" },
	.output_usage = "completion_tokens",
};
