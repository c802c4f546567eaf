#include "base/secret.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	SECRET_LIMIT = 64 * KIB,
};

static char *stored_path(const char *name, GError **error)
{
	if (name && !text_is_name(name)) {
		error_set(error, ERROR_INVALID,
			  "a secret's name is lower-case letters, digits and hyphens");
		return NULL;
	}
	return g_build_filename(g_get_user_config_dir(), "reeve", "secrets", name, NULL);
}

static char *locate(const char *name, GError **error)
{
	g_autofree char *path = stored_path(name, error);
	const char *credentials = g_getenv("CREDENTIALS_DIRECTORY");
	struct stat status;

	if (!path)
		return NULL;
	if (credentials) {
		g_autofree char *credential = g_build_filename(credentials, name, NULL);

		if (access(credential, R_OK) == 0)
			return g_steal_pointer(&credential);
	}
	if (stat(path, &status) == 0) {
		if (!(status.st_mode & 077))
			return realpath(path, NULL);
		error_set(error, ERROR_INVALID,
			  "other users can read the secret %s; run: chmod 600 %s", name, path);
	} else if (errno == ENOENT) {
		error_set(error, ERROR_NOT_FOUND,
			  "the secret %s is not set; run: reeve secret set %s", name, name);
	} else {
		error_set_errno(error, "read the secret %s", name);
	}
	return NULL;
}

bool secret_check(const char *name, GError **error)
{
	g_autofree char *path = locate(name, error);

	return path != NULL;
}

char *secret_read(const char *name, GError **error)
{
	g_autofree char *path = locate(name, error);
	char *value = path ? file_read_text(AT_FDCWD, path, SECRET_LIMIT, error) : NULL;

	for (size_t end = value ? strlen(value) : 0; end > 0 && value[end - 1] == '\n'; end--)
		value[end - 1] = '\0';
	return value;
}

bool secret_write(const char *name, const char *value, GError **error)
{
	g_autofree char *path = stored_path(name, error);

	if (!path)
		return false;
	if (text_is_blank(value) || strlen(value) > SECRET_LIMIT)
		return fail(error, ERROR_INVALID,
			    "a secret's value comes on standard input, and is 1 byte to 64 KiB");
	/* GLib keeps the mode of the file that it replaces. */
	chmod(path, 0600);
	return file_save(path, value, error);
}

bool secret_remove(const char *name, GError **error)
{
	g_autofree char *path = stored_path(name, error);

	return path && (unlink(path) == 0 || fail_errno(error, "remove the secret %s", name));
}

GStrv secret_list(void)
{
	g_autofree char *folder = stored_path(NULL, NULL);
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		if (text_is_name(entries[i]->d_name))
			g_strv_builder_add(names, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return g_strv_builder_end(names);
}

/* How much of `text` spells `value`, with any byte percent-encoded or not; 0 if none does. */
static size_t spelled_length(const char *text, const char *value, bool decode)
{
	const char *at = text;

	for (; *value; value++) {
		if (decode && at[0] == '%' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2]) &&
		    g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]) ==
			    (guchar)*value)
			at += 3;
		else if (*at == *value || (*at == '+' && *value == ' '))
			at++;
		else
			return 0;
	}
	return (size_t)(at - text);
}

char *secret_mask(const char *text, const char *value)
{
	if (!value || !*value)
		return g_strdup(text);

	GString *masked = g_string_sized_new(strlen(text));

	while (*text) {
		size_t length = spelled_length(text, value, true);

		if (!length)
			length = spelled_length(text, value, false);
		if (length)
			g_string_append(masked, "[secret]");
		else
			g_string_append_c(masked, *text);
		text += MAX(length, 1);
	}
	return g_string_free(masked, false);
}
