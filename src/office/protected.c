#include "office/protected.h"

#include <string.h>

static const char *const top_folders[] = { "agents", "arm",    "policies", "hooks",
					   "memory", "outbox", NULL };

/* At any depth. Names that start with ".git" cover .github, .gitea and .gitlab-ci.yml too. */
static const char *const names[] = {
	/* Who reviews, and what a forge runs. */
	"codeowners", ".forgejo", ".woodpecker", ".woodpecker.yml", ".woodpecker.yaml",
	".drone.yml", ".circleci", ".travis.yml", "jenkinsfile", "azure-pipelines.yml",
	"bitbucket-pipelines.yml",
	/* What git and a shell run on the owner's machine. */
	"git~1", ".husky", ".pre-commit-config.yaml", ".envrc",
	/* What coding agents take as instructions. */
	"agents.md", "agent.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md",
	"qwen.md", "copilot-instructions.md", ".claude", ".codex", ".gemini", ".agents", ".cursor",
	".cursorrules", ".windsurf", ".windsurfrules", ".clinerules", ".aider.conf.yml",
	".mcp.json", NULL
};

static char *fold(const char *path)
{
	if (g_str_is_ascii(path))
		return g_ascii_strdown(path, -1);

	g_autofree char *valid = g_utf8_make_valid(path, -1);
	g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
	g_autofree char *upper = g_utf8_strup(normal, -1);
	g_autofree char *folded = g_utf8_casefold(upper, -1);
	GString *seen = g_string_new(NULL);

	for (const char *at = folded; *at; at = g_utf8_next_char(at))
		if (!g_unichar_iszerowidth(g_utf8_get_char(at)))
			g_string_append_unichar(seen, g_utf8_get_char(at));
	return g_string_free(seen, false);
}

/* Windows ignores a stream's name, and dots and spaces at the end. */
static const char *trim(char *name)
{
	size_t length = strcspn(name, ":");

	while (length > 0 && (name[length - 1] == '.' || name[length - 1] == ' '))
		length--;
	name[length] = '\0';
	return name;
}

bool path_is_protected(const char *path)
{
	g_autofree char *folded = fold(path);
	g_auto(GStrv) parts = g_strsplit_set(folded, "/\\", -1);

	for (size_t i = 0; parts[i]; i++) {
		const char *name = trim(parts[i]);

		/* An empty name was "." or "..", which could lead anywhere. */
		if (!*name || (i == 0 && g_strv_contains(top_folders, name)) ||
		    g_str_has_prefix(name, ".git") || g_strv_contains(names, name))
			return true;
	}
	return false;
}
