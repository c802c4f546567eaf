/* Messages, without what reaches out: server tools, mcp_servers, containers, URLs, file ids. */
#include "gateway/provider.h"

static const Shape sources[] = {
	{ .type = "base64", .plain = "media_type data" },
	{ .type = "text", .plain = "media_type data" },
	{ 0 },
};

static const ShapeChild sourced[] = { { .name = "source", .shapes = sources }, { 0 } };
static const Shape callers[] = { { .type = "direct" }, { 0 } };

/* A tool's result holds blocks in its turn. */
static const Shape blocks[8];

static const ShapeChild with_content[] = {
	{ .name = "content", .shapes = blocks, .or_text = true },
	{ 0 },
};

static const Shape blocks[8] = {
	{ .type = "text", .plain = "text citations", .opaque = "cache_control" },
	{ .type = "thinking", .plain = "thinking signature" },
	{ .type = "redacted_thinking", .plain = "data" },
	{ .type = "image", .opaque = "cache_control", .children = sourced },
	{ .type = "document",
	  .plain = "title context",
	  .opaque = "cache_control",
	  .children = sourced },
	{ .type = "tool_use",
	  .plain = "id name",
	  .opaque = "input cache_control",
	  .children = (const ShapeChild[]){ { .name = "caller", .shapes = callers }, { 0 } } },
	{ .type = "tool_result",
	  .plain = "tool_use_id is_error",
	  .opaque = "cache_control",
	  .children = with_content },
	{ 0 },
};

static const Shape messages[] = { { .type = "", .plain = "role", .children = with_content },
				  { 0 } };

static const Shape tools[] = {
	{ .type = "",
	  .plain = "name description strict",
	  .opaque = "cache_control",
	  .schemas = "input_schema" },
	{ .type = "custom",
	  .plain = "name description strict",
	  .opaque = "cache_control",
	  .schemas = "input_schema" },
	{ 0 },
};

static const Shape choices[] = {
	{ .type = "auto", .plain = "disable_parallel_tool_use" },
	{ .type = "any", .plain = "disable_parallel_tool_use" },
	{ .type = "tool", .plain = "name disable_parallel_tool_use" },
	{ .type = "none" },
	{ 0 },
};

static const Shape thinking[] = {
	{ .type = "enabled", .plain = "budget_tokens" },
	{ .type = "adaptive" },
	{ .type = "disabled" },
	{ 0 },
};

static const Shape metadata[] = { { .type = "", .plain = "user_id" }, { 0 } };
static const Shape output[] = { { .type = "", .plain = "effort", .schemas = "format" }, { 0 } };

static const ShapeChild request_children[] = {
	{ .name = "messages", .shapes = messages },
	{ .name = "system", .shapes = blocks, .or_text = true },
	{ .name = "tools", .shapes = tools },
	{ .name = "tool_choice", .shapes = choices },
	{ .name = "thinking", .shapes = thinking },
	{ .name = "metadata", .shapes = metadata },
	{ .name = "output_config", .shapes = output },
	{ 0 },
};

static const Shape request[] = {
	{ .type = "",
	  .plain = "model stream max_tokens temperature top_p top_k stop_sequences",
	  .opaque = "cache_control",
	  .children = request_children },
	{ 0 },
};

const Provider provider_anthropic = {
	.name = "anthropic",
	.path = "/messages",
	.adds_v1 = true,
	.key_header = "x-api-key: ",
	.fixed_header = "anthropic-version: 2023-06-01",
	.request = request,
	.input_usage = { "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens" },
	.output_usage = "output_tokens",
};
