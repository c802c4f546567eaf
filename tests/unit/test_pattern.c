#include "office/pattern.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

/* cmocka has a `fail` of its own. */
#undef fail
#include <cmocka.h>

#define ONE(pattern) ((const char *const[]){ pattern, NULL })

static void test_matches(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *pattern, *path;
		bool matches;
	} cases[] = {
		{ "data/a.csv", "data/a.csv", true },
		{ "data/a.csv", "data/A.csv", false },
		{ "data/a.csv", "data/a.csv.old", false },
		{ "data/*/ledger.csv", "data/2030/ledger.csv", true },
		{ "data/*/ledger.csv", "data/ledger.csv", false },
		{ "data/*/ledger.csv", "data/a/b/ledger.csv", false },
		{ "*.csv", "data/a.csv", false },
		{ "*", ".hidden", true },
		{ "data/**", "data/a/b", true },
		{ "data/**", "data", false },
		{ "data/**", "database/a", false },
		{ "**/*.csv", "a.csv", true },
		{ "a/**/b", "a/x/y/b", true },
		{ "a/**/b", "a/b/c", false },
		{ "q[1-4].txt", "q3.txt", true },
		{ "q[!1-4].txt", "q3.txt", false },
		{ "caf?", "café", true },
		{ "[éè]", "è", true },
		{ "*.txt", "\xff.txt", true },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		if (pattern_matches(ONE(cases[i].pattern), cases[i].path) != cases[i].matches)
			fail_msg("%s against %s", cases[i].pattern, cases[i].path);
}

static void test_normalise(void **state G_GNUC_UNUSED)
{
	static const char *const spelled[][2] = {
		{ "./a", "a" }, { "a/", "a/**" }, { "./", "**" }, { "a/{from}/", "a/{from}/**" }
	};
	static const char *const wrong[] = { "",    "/",   "/a",   "a//b",	    "a/../b",
					     ".",   "a**", "!a/b", "{a,b}",	    "a\\b",
					     "~/a", "a ",  "“a”",  "**/**/**/**/**" };

	for (size_t i = 0; i < G_N_ELEMENTS(spelled); i++) {
		g_autofree char *normal = pattern_normalise(spelled[i][0], NULL);

		assert_string_equal(normal, spelled[i][1]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(pattern_normalise(wrong[i], &error));
		assert_true(error_is(error, ERROR_INVALID));
	}
}

static void test_an_address_cannot_widen_a_pattern(void **state G_GNUC_UNUSED)
{
	static const char *const unusable[] = {
		"",
		"ada",
		"@example.test",
		"ada@",
		"ada@..",
		"*@example.test",
		"a/b@example.test",
		"ada@[a-z]",
		"{from_domain}@example.test",
		"?@example.test",
	};
	g_autofree char *bound = pattern_bind("c/{from_domain}/{from}", "Ada@Example.test");

	assert_string_equal(bound, "c/example.test/ada@example.test");
	for (size_t i = 0; i < G_N_ELEMENTS(unusable); i++)
		assert_null(pattern_bind("c/{from}/**", unusable[i]));
}

static char *random_path(GRand *random, const char *const *names, int count)
{
	GString *path = g_string_new(NULL);

	for (int left = g_rand_int_range(random, 1, 5); left > 0; left--)
		g_string_append_printf(path, "%s%s", path->len ? "/" : "",
				       names[g_rand_int_range(random, 0, count)]);
	return g_string_free(path, false);
}

static bool matches_as_regex(const char *pattern, const char *path)
{
	g_autoptr(GString) regex = g_string_new(pattern);

	g_string_replace(regex, "?", "[^/]", 0);
	g_string_replace(regex, "**/", "(.+/){0,1}", 0);
	g_string_replace(regex, "**", ".+", 0);
	g_string_replace(regex, "*", "[^/]*", 0);
	g_string_append_c(g_string_prepend_c(regex, '^'), '$');
	return g_regex_match_simple(regex->str, path, 0, 0);
}

/* A walk must enter each folder above a match, and `within` must never promise too much. */
static void test_random_patterns(void **state G_GNUC_UNUSED)
{
	static const char *const names[] = { "a", "b", "ab", "*", "a*", "?", "**" };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned matched = 0, contained = 0;

	for (int i = 0; i < 20000; i++) {
		g_autofree char *pattern = random_path(random, names, G_N_ELEMENTS(names));
		g_autofree char *wider = random_path(random, names, G_N_ELEMENTS(names));
		g_autofree char *path = random_path(random, names, 3);
		bool matches = pattern_matches(ONE(pattern), path);

		if (matches != matches_as_regex(pattern, path))
			fail_msg("%s against %s", pattern, path);
		if (!matches)
			continue;
		matched++;
		if (pattern_within(ONE(wider), pattern)) {
			contained++;
			assert_true(pattern_matches(ONE(wider), path));
		}
		for (char *slash; (slash = strrchr(path, '/'));) {
			*slash = '\0';
			assert_true(pattern_filter(path, true, ONE(pattern)));
		}
	}
	assert_true(matched > 1000 && contained > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_matches),
		cmocka_unit_test(test_normalise),
		cmocka_unit_test(test_an_address_cannot_widen_a_pattern),
		cmocka_unit_test(test_random_patterns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
