#include "office/protected.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

/* cmocka has a `fail` of its own. */
#undef fail
#include <cmocka.h>

static void expect(const char *const *paths, bool protected)
{
	for (; *paths; paths++)
		if (path_is_protected(*paths) != protected)
			fail_msg("%s", *paths);
}

static void test_rules_and_instructions(void **state G_GNUC_UNUSED)
{
	static const char *const paths[] = {
		"agents/a.md",	    "arm",
		"arm/MASTER",	    "policies/a/b",
		"hooks/pre-commit", "memory/a.md",
		"outbox/a.txt",	    ".gitattributes",
		"a/.git/config",    ".github/workflows/a.yml",
		"docs/CODEOWNERS",  "AGENTS.md",
		"a/b/CLAUDE.md",    ".claude/settings.json",
		"a/.envrc",	    NULL,
	};

	expect(paths, true);
}

static void test_other_spellings(void **state G_GNUC_UNUSED)
{
	static const char *const paths[] = {
		"ARM/a",
		"arm./a",
		"arm /a",
		"arm\\a",
		"./arm/a",
		"/arm/a",
		"a/../arm/a",
		"GIT~1/config",
		"claude.md:stream",
		"\uff41rm/a",
		"hoo\u212as/a",
		"agent\u017f/a",
		"pol\u0131cies/a",
		".g\u200cit/config",
		"\ufeffarm/a",
		"\xff/CLAUDE.md",
		NULL,
	};

	expect(paths, true);
}

static void test_the_businesss_own_files(void **state G_GNUC_UNUSED)
{
	static const char *const paths[] = {
		"README.md", "army/a",		"data/arm/a",	"data/agents/a.md", "specs/a.md",
		"digit.txt", "données/été.csv", "my-claude.md", "log/09:30.txt",    NULL,
	};

	expect(paths, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_rules_and_instructions),
		cmocka_unit_test(test_other_spellings),
		cmocka_unit_test(test_the_businesss_own_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
