/* A git source's settings are a link, as in link.h, with "git", "branch" and "user" besides. */
#include "office/link.h"
#include "office/source.h"
#include "repo/branch.h"

static char *read_address(const Fields *fields)
{
	const char *key = field_exists(fields, "path") ? "path" : "url",
		   *text = field_peek(fields, key);

	if (field_exists(fields, "path") == field_exists(fields, "url"))
		field_problem(fields, NULL, "a git source takes either url or path");
	if (!text || g_str_equal(key, "path") || *text == '/' || *text == '~')
		return field_path(fields, key);
	if (g_regex_match_simple("^(ssh://(\\w[\\w.-]*@)?\\w[\\w.-]*(:\\d+)?/|file:///"
				 "|\\w[\\w.-]*@\\w[\\w.-]*:[\\w/~])\\S*$",
				 text, G_REGEX_DOLLAR_ENDONLY, 0))
		return g_strdup(text);
	return field_url(fields, key, WORDS("https", "http", "ssh"));
}

static void read_forge(Source *source, const Fields *fields, const char *address)
{
	int kind = field_choice(fields, "forge", WORDS("github", "gitea", "forgejo"), -1);

	if (kind < 0 || !address)
		return;
	fields_require(fields, WORDS("token"));
	json_set_text(source->settings, "kind", kind ? "gitea" : "github");
	if (!link_split_address(source->settings, address))
		field_problem(fields, "forge", "with a forge, url is https://HOST/OWNER/NAME");
}

void source_read_git(Source *source, const Fields *fields)
{
	fields_allow(fields, WORDS(SOURCE_KEYS, "url", "path", "branch", "user", "token", "forge"),
		     NULL);

	g_autofree char *address = read_address(fields), *token = field_secret(fields, "token");
	const char *branch = field_peek(fields, "branch");

	if (branch && !branch_may_be_named(branch))
		field_problem(fields, "branch", "\"%s\" cannot be that branch", branch);
	if (token && address && !g_str_has_prefix(address, "http"))
		field_problem(fields, "token",
			      "a token goes with an https:// url; over SSH, git uses your keys");
	json_set_text(source->settings, "git", address);
	json_set_text(source->settings, "branch", branch ? branch : "main");
	json_set_text(source->settings, "user", field_peek(fields, "user"));
	json_set_text(source->settings, "token", token);
	read_forge(source, fields, address);
	source->place = g_strdup(address);
	source->secrets = g_strdupv((char *[]){ token, NULL });
}
