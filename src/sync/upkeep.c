#include "sync/upkeep.h"

#include "base/clock.h"
#include "office/field.h"
#include "sync/git.h"
#include "sync/mirror.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <unistd.h>

#define PACKED_KEY "mirror-packed"
/* An object is written before the ref that keeps it, so a young one must stay. */
#define OLD "3.days.ago"

enum {
	OPEN_FOLDERS = 8,
};

static int remove_if_lock(const char *path, const struct stat *status G_GNUC_UNUSED, int kind,
			  struct FTW *place G_GNUC_UNUSED)
{
	if (kind == FTW_F && g_str_has_suffix(path, ".lock"))
		unlink(path);
	return 0;
}

/* Whoever writes a ref here holds mirror_lock, or else branch_move's flock. */
void upkeep_clear_locks(const Office *office)
{
	const char *mirror = git_repository_path(office->repo);
	g_auto(Fd) folder = open(mirror, O_RDONLY | O_CLOEXEC);

	if (folder < 0 || TEMP_FAILURE_RETRY(flock(folder, LOCK_EX)) < 0)
		return;
	for (const char *const *name = WORDS("packed-refs.lock", "packed-refs.new", "HEAD.lock");
	     *name; name++)
		unlinkat(folder, *name, 0);
	for (const char *const *name = WORDS("refs", "logs"); *name; name++) {
		g_autofree char *path = g_build_filename(mirror, *name, NULL);

		nftw(path, remove_if_lock, OPEN_FOLDERS, FTW_PHYS);
	}
}

/* Noted first, so that a pack that fails is not tried again at each poll. */
static bool take_turn(bool *is_due, Store *store, GError **error)
{
	g_autofree char *last = NULL, *now = g_strdup_printf("%" G_GINT64_FORMAT, clock_now());

	if (!store_get(&last, store, PACKED_KEY, error))
		return false;
	*is_due = last && ABS(clock_now() - g_ascii_strtoll(last, NULL, 10)) >= WEEK;
	return (last && !*is_due) || store_set(store, PACKED_KEY, now, error);
}

/* Not `git gc`: it packs refs too, and a listing can miss a branch meanwhile. */
bool upkeep_pack(Office *office, GError **error)
{
	g_auto(Fd) lock = mirror_lock(office, error);
	bool is_due;

	if (lock < 0 || !take_turn(&is_due, office->store, error))
		return false;
	if (!is_due)
		return true;
	if (!git_in_mirror(office, WORDS("reflog", "expire", "--all"), error))
		return false;
	file_close(&lock);
	return git_in_mirror(office, WORDS("repack", "-Adnq", ("--unpack-unreachable=" OLD)),
			     error) &&
	       git_in_mirror(office, WORDS("prune", ("--expire=" OLD)), error);
}
