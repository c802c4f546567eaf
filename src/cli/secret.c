#include "base/secret.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"

#include <stdio.h>
#include <termios.h>
#include <unistd.h>

enum {
	SECRET_LIMIT = 64 * KIB,
};

static GBytes *ask(const char *name, const struct termios *terminal)
{
	struct termios unseen = *terminal;
	g_autofree char *line = NULL;
	size_t room = 0;

	unseen.c_lflag = (unseen.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &unseen);
	fprintf(stderr, "Value of %s (not shown): ", name);

	ssize_t size = getline(&line, &room, stdin);

	tcsetattr(STDIN_FILENO, TCSANOW, terminal);
	return g_bytes_new(line, (size_t)MAX(size, 0));
}

static bool set(const char *name, GError **error)
{
	/* Before the value is typed, or it would be left on the screen. */
	if (!text_is_name(name))
		return fail(error, ERROR_INVALID,
			    "a secret's name is lower-case letters, digits and hyphens");

	struct termios terminal;
	g_autoptr(GBytes) bytes =
		tcgetattr(STDIN_FILENO, &terminal) == 0
			? ask(name, &terminal)
			: file_read_fd(STDIN_FILENO, "the secret", SECRET_LIMIT, error);
	g_autofree char *value = bytes ? text_decode(bytes, error) : NULL;

	if (!value)
		return false;
	for (size_t size = strlen(value); size && value[size - 1] == '\n';)
		value[--size] = '\0';
	if (!secret_write(name, value, error))
		return false;
	if (g_ascii_isspace(value[0]) || g_ascii_isspace(value[strlen(value) - 1]))
		print_error(
			"the value starts or ends with a blank; if that is a slip, set it again");
	return true;
}

static void list(const Call *call)
{
	g_auto(GStrv) names = secret_list();
	g_autoptr(json_t) array = json_texts((const char **)names);

	if (call->options.json)
		print_json(array);
	for (char **name = names; *name && !call->options.json; name++)
		print("%s\n", *name);
}

bool cmd_secret(Call *call, GError **error)
{
	const char *verb = call->args[0], *name = call->args[1];

	if (name && g_str_equal(verb, "set"))
		return set(name, error);
	if (name && g_str_equal(verb, "remove"))
		return secret_remove(name, error);
	if (name || !g_str_equal(verb, "list"))
		return fail(error, ERROR_USAGE,
			    "usage: reeve secret set NAME | list | remove NAME");
	list(call);
	return true;
}
