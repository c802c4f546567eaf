#include "office/node.h"

#include <string.h>
#include <yaml.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

enum {
	DEPTH_LIMIT = 16,
	VALUE_LIMIT = 10000,
};

typedef struct {
	yaml_parser_t yaml;
	const char *path, *text;
	unsigned first_line, values;
	GPtrArray *problems;
} Parser;

static Node *node_new(NodeKind kind, unsigned line)
{
	Node *node = g_new0(Node, 1);

	node->kind = kind;
	node->line = line;
	node->items = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
	return node;
}

void node_free(Node *node)
{
	g_free(node->key);
	g_free(node->text);
	g_ptr_array_unref(node->items);
	g_free(node);
}

const Node *node_get(const Node *map, const char *key)
{
	for (guint i = 0; map && map->kind == NODE_MAP && i < map->items->len; i++)
		if (g_str_equal(((Node *)map->items->pdata[i])->key, key))
			return map->items->pdata[i];
	return NULL;
}

static unsigned line_of(const Parser *parser, yaml_mark_t mark)
{
	return parser->first_line + (unsigned)mark.line;
}

static bool refuse(Parser *parser, yaml_mark_t mark, const char *why)
{
	problems_add(parser->problems, parser->path, line_of(parser, mark), "%s", why);
	return false;
}

static yaml_mark_t mark_at(const Parser *parser, size_t offset)
{
	yaml_mark_t mark = { 0 };

	for (size_t i = 0; i < offset && parser->text[i]; i++)
		mark.line += parser->text[i] == '\n';
	return mark;
}

/* Reading past a tag or a NUL would give a rule other than the one that its reviewer saw. */
static bool check_event(Parser *parser, const yaml_event_t *event)
{
	bool is_scalar = event->type == YAML_SCALAR_EVENT;

	if ((is_scalar && event->data.scalar.tag) ||
	    (event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.tag) ||
	    (event->type == YAML_MAPPING_START_EVENT && event->data.mapping_start.tag))
		return refuse(parser, event->start_mark,
			      "YAML tags are not allowed; quote a value that starts with !");
	if (is_scalar && strlen((char *)event->data.scalar.value) != event->data.scalar.length)
		return refuse(parser, event->start_mark, "a key or value holds a NUL character");
	return true;
}

static bool next(Parser *parser, yaml_event_t *event)
{
	yaml_event_delete(event);
	if (yaml_parser_parse(&parser->yaml, event))
		return check_event(parser, event);

	yaml_mark_t mark = parser->yaml.problem_mark;
	const char *pasted = strstr(parser->text, ":\u00a0");

	if (pasted)
		return refuse(parser, mark_at(parser, (size_t)(pasted - parser->text)),
			      "the space after the colon is a no-break space; type it again");
	/* For a bad character libyaml gives only an offset. */
	if (parser->yaml.error == YAML_READER_ERROR)
		mark = mark_at(parser, parser->yaml.problem_offset);
	problems_add(parser->problems, parser->path, line_of(parser, mark),
		     "not valid YAML: %s; indent with spaces, and put quotes around a value that "
		     "has * @ { or \": \" in it",
		     parser->yaml.problem ? parser->yaml.problem : "out of memory");
	return false;
}

static Node *read_node(Parser *parser, const yaml_event_t *event, unsigned depth);

static bool read_items(Parser *parser, Node *node, unsigned depth)
{
	g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
	g_auto(yaml_event_t) event = { 0 };

	while (next(parser, &event)) {
		g_autofree char *key = NULL;
		yaml_mark_t start = event.start_mark;

		if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT)
			return true;
		if (node->kind == NODE_MAP) {
			if (event.type != YAML_SCALAR_EVENT)
				return refuse(parser, start, "a key must be plain text");
			key = g_strdup((char *)event.data.scalar.value);
			if (!g_hash_table_add(keys, key)) {
				problems_add(parser->problems, parser->path, line_of(parser, start),
					     "duplicate key \"%s\"; keep one", key);
				return false;
			}
			if (!next(parser, &event))
				return false;
		}

		Node *item = read_node(parser, &event, depth + 1);

		if (!item)
			return false;
		item->key = g_steal_pointer(&key);
		item->line = line_of(parser, start);
		g_ptr_array_add(node->items, item);
	}
	return false;
}

static void read_scalar(Node *node, const yaml_event_t *event)
{
	const char *value = (char *)event->data.scalar.value;
	bool is_plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

	node->is_quoted = !is_plain;
	if (!is_plain || (*value && !g_str_equal(value, "~") && !g_str_equal(value, "null")))
		node->text = g_strdup(value);
}

static Node *read_node(Parser *parser, const yaml_event_t *event, unsigned depth)
{
	g_autoptr(Node) node = node_new(NODE_TEXT, line_of(parser, event->start_mark));
	bool read = true;

	if (++parser->values > VALUE_LIMIT) {
		read = refuse(parser, event->start_mark, "more than the limit of 10000 values");
	} else if (event->type == YAML_SCALAR_EVENT) {
		read_scalar(node, event);
	} else if (event->type == YAML_ALIAS_EVENT) {
		read = refuse(parser, event->start_mark,
			      "YAML aliases are not allowed; write the value out, or quote it");
	} else if (depth == DEPTH_LIMIT) {
		read = refuse(parser, event->start_mark, "nested deeper than the limit of 16");
	} else {
		node->kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
		read = read_items(parser, node, depth);
	}
	return read ? g_steal_pointer(&node) : NULL;
}

static Node *read_stream(Parser *parser)
{
	g_auto(yaml_event_t) event = { 0 };
	g_autoptr(Node) root = NULL;

	while (next(parser, &event)) {
		if (event.type == YAML_STREAM_END_EVENT)
			return root ? g_steal_pointer(&root)
				    : node_new(NODE_MAP, parser->first_line);
		if (event.type != YAML_DOCUMENT_START_EVENT)
			continue;

		g_autoptr(Node) document =
			next(parser, &event) ? read_node(parser, &event, 0) : NULL;

		if (!document)
			return NULL;
		if (document->kind == NODE_TEXT && !document->text)
			continue;
		if (root) {
			refuse(parser, event.start_mark, "a second YAML document; remove the ---");
			return NULL;
		}
		root = g_steal_pointer(&document);
	}
	return NULL;
}

/* libyaml takes a tab on an empty line, or before a comment, for indentation. */
static char *without_idle_tabs(const char *text)
{
	char *copy = g_strdup(text);

	for (char *line = copy; *line; line += *line == '\n') {
		size_t indent = strspn(line, " \t");

		if (strchr("\n#", line[indent]))
			memset(line, ' ', indent);
		line = strchrnul(line, '\n');
	}
	return copy;
}

Node *node_parse(const char *saved, const char *path, unsigned first_line, GPtrArray *problems)
{
	g_autofree char *text = without_idle_tabs(saved);
	Parser parser = {
		.path = path, .text = text, .first_line = first_line, .problems = problems
	};

	yaml_parser_initialize(&parser.yaml);
	yaml_parser_set_input_string(&parser.yaml, (const guchar *)text, strlen(text));

	Node *root = read_stream(&parser);

	yaml_parser_delete(&parser.yaml);
	return root;
}
