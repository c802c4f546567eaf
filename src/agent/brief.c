#include "agent/brief.h"

#include "office/message.h"

enum {
	INPUT_LIMIT = 16 * MIB,
};

json_t *brief_read_json(const Brief *brief, const char *path, GError **error)
{
	g_autoptr(GBytes) bytes = file_read(brief->root, path + 1, INPUT_LIMIT, error);

	return bytes ? json_parse_bytes(bytes, path, error) : NULL;
}

const char *brief_mail_text(const Brief *brief, const char *key)
{
	const char *text = json_get_text(brief->mail, key);

	return text ? text : "";
}

bool brief_can_reply(const Brief *brief)
{
	return brief->reply_address && json_array_size(brief->channels) > 0;
}

char *brief_join(const json_t *list)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < json_array_size(list); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "",
				       json_string_value(json_array_get(list, i)));
	return g_string_free(text, false);
}

static bool is_text_list(const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (!json_is_string(json_array_get(list, i)))
			return false;
	return json_is_array(list);
}

static bool load_row(Brief *brief, const char *path, GError **error)
{
	g_autoptr(json_t) rows = brief_read_json(brief, path, error);

	brief->row = json_incref(json_array_get(rows, 0));
	return rows &&
	       (json_is_object(brief->row) || fail(error, ERROR_INVALID, "%s has no row", path));
}

static bool load_item(Brief *brief, const json_t *item, GError **error)
{
	brief->mail_path = json_get_text(item, "path");
	if (!brief->mail_path || !g_str_has_prefix(brief->mail_path, "/in/"))
		return fail(error, ERROR_INVALID,
			    "/in/run.json: the item's path must be under /in");
	if (json_says(item, "kind", "row"))
		return load_row(brief, g_steal_pointer(&brief->mail_path), error);
	brief->mail = brief_read_json(brief, brief->mail_path, error);
	if (!brief->mail)
		return false;
	if (!json_get_text(brief->mail, "text"))
		return fail(error, ERROR_INVALID, "%s is not a mail: it has no text",
			    brief->mail_path);

	const char *reply_to = brief_mail_text(brief, "reply_to");
	g_autoptr(Address) address =
		address_parse(*reply_to ? reply_to : brief_mail_text(brief, "from"), NULL);

	brief->reply_address = address ? g_strdup(address->mailbox) : NULL;
	return true;
}

static bool load_run(Brief *brief, GError **error)
{
	json_error_t problem;
	const char *tier;
	json_t *channels, *writes;

	brief->run = brief_read_json(brief, "/in/run.json", error);
	if (!brief->run)
		return false;
	if (json_unpack_ex(brief->run, &problem, 0, "{ss ss ss ss s{ss ss} so so}", "name",
			   &brief->name, "tier", &tier, "instructions", &brief->instructions, "now",
			   &brief->now, "model", "api", &brief->api, "model", &brief->model,
			   "channels", &channels, "writes", &writes) < 0)
		return fail(error, ERROR_INVALID, "/in/run.json: %s", problem.text);
	if (!is_text_list(channels) || !is_text_list(writes))
		return fail(error, ERROR_INVALID,
			    "/in/run.json: channels and writes must be lists of strings");
	if (!g_str_equal(tier, "read")) {
		brief->channels = channels;
		brief->writes = writes;
	}
	brief->memory = json_get_text(brief->run, "memory");
	brief->message = json_get_text(brief->run, "message");

	const json_t *item = json_object_get(brief->run, "item");

	return !item || json_is_null(item) || load_item(brief, item, error);
}

Brief *brief_load(const char *root, GError **error)
{
	g_autoptr(Brief) brief = g_new0(Brief, 1);

	brief->root = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (brief->root < 0) {
		error_set_errno(error, "open %s", root);
		return NULL;
	}
	return load_run(brief, error) ? g_steal_pointer(&brief) : NULL;
}

void brief_free(Brief *brief)
{
	file_close(&brief->root);
	json_decref(brief->run);
	json_decref(brief->mail);
	json_decref(brief->row);
	g_free(brief->reply_address);
	g_free(brief);
}
