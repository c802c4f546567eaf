#include "sync/listing.h"

#include "base/file.h"
#include "net/http.h"
#include "office/field.h"
#include "repo/branch.h"

#include <string.h>

#define DELIMITER "0001"
#define FLUSH "0000"

enum {
	LENGTH_DIGITS = 4,
	LISTING_LIMIT = 16 * MIB,
};

static void add_packet(GString *request, const char *start, const char *rest)
{
	g_string_append_printf(request, "%04zx%s%s\n",
			       LENGTH_DIGITS + strlen(start) + strlen(rest) + 1, start, rest);
}

static char *ask(const Login *way, const char *const *wanted)
{
	g_autofree char *url = g_build_path("/", way->url, "git-upload-pack", NULL);
	g_autofree char *login = login_header(way);
	g_autoptr(GString) body = g_string_new(NULL);
	g_auto(HttpReply) reply = { 0 };

	add_packet(body, "command=", "ls-refs");
	g_string_append(body, DELIMITER);
	for (; *wanted; wanted++)
		add_packet(body, "ref-prefix ", *wanted);
	g_string_append(body, FLUSH);

	HttpRequest request = {
		.url = url,
		.reply_limit = LISTING_LIMIT,
		.headers = WORDS(login, "Git-Protocol: version=2",
				 "Content-Type: application/x-git-upload-pack-request"),
		.body = body->str,
	};

	return http_request(&reply, &request, NULL) && reply.status == 200
		       ? g_steal_pointer(&reply.body)
		       : NULL;
}

static bool is_wanted(const char *ref, const char *const *wanted)
{
	for (; *wanted; wanted++)
		if (g_str_has_suffix(*wanted, "/") ? g_str_has_prefix(ref, *wanted)
						   : g_str_equal(ref, *wanted))
			return true;
	return false;
}

/* A line is "LENGTH" "ID NAME", and no name holds a line's end. */
static bool strike_off(GHashTable *fetched, const char *line, const char *const *wanted)
{
	const char *space = strchr(line, ' ');

	if (!space || space - line != LENGTH_DIGITS + GIT_OID_HEXSZ)
		return false;
	/* A prefix is only a hint: main-old comes with main. */
	if (!is_wanted(space + 1, wanted))
		return true;

	const git_oid *tip = g_hash_table_lookup(fetched, space + 1);

	return tip && g_str_has_prefix(line + LENGTH_DIGITS, HEX(tip)) &&
	       g_hash_table_remove(fetched, space + 1);
}

/* Adds those in the mirror's `space`, by their names in the remote's `origin`. */
static bool add_fetched(GHashTable *fetched, git_repository *mirror, const char *space,
			const char *origin, const char *const *wanted)
{
	g_autoptr(GHashTable) tips = branch_list(mirror, space, "", NULL);
	g_autoptr(git_odb) objects = NULL;
	GHashTableIter each;
	void *name, *tip;

	if (!tips || git_repository_odb(&objects, mirror) < 0)
		return false;
	g_hash_table_iter_init(&each, tips);
	while (g_hash_table_iter_next(&each, &name, &tip)) {
		g_autofree char *ref = g_strconcat(origin, name, NULL);

		if (!is_wanted(ref, wanted))
			continue;
		/* A fetch would bring back one that the mirror has lost. */
		if (!git_odb_exists(objects, tip))
			return false;
		g_hash_table_insert(fetched, g_steal_pointer(&ref),
				    g_memdup2(tip, sizeof(git_oid)));
	}
	return true;
}

bool listing_is_as_fetched(git_repository *mirror, const Login *way, const char *const *wanted)
{
	g_autoptr(GHashTable) fetched =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	if (!add_fetched(fetched, mirror, BRANCH_FETCHED, BRANCH_LOCAL, wanted) ||
	    !add_fetched(fetched, mirror, LISTING_TAGS, LISTING_TAGS, wanted) ||
	    !g_hash_table_contains(fetched, wanted[0]))
		return false;

	g_autofree char *answer = ask(way, wanted);
	char *line = answer;

	for (char *end; line && (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		if (!strike_off(fetched, line, wanted))
			return false;
	}
	return g_strcmp0(line, FLUSH) == 0 && !g_hash_table_size(fetched);
}
