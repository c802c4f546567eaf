#include "sched/watcher.h"

#include "base/file.h"

#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

#define EVENTS (IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO | IN_CLOSE_WRITE)

struct Watcher {
	Fd fd;
	GHashTable *watches; /* descriptors */
	GHashTable *wanted;  /* "descriptor/name", or "descriptor/" for all of a folder */
};

Watcher *watcher_open(GError **error)
{
	Fd fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	if (fd < 0) {
		error_set_errno(error, "watch files (sysctl fs.inotify.max_user_instances)");
		return NULL;
	}

	Watcher *watcher = g_new(Watcher, 1);

	*watcher =
		(Watcher){ .fd = fd,
			   .watches = g_hash_table_new(NULL, NULL),
			   .wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
	return watcher;
}

void watcher_free(Watcher *watcher)
{
	file_close(&watcher->fd);
	g_hash_table_unref(watcher->watches);
	g_hash_table_unref(watcher->wanted);
	g_free(watcher);
}

int watcher_fd(const Watcher *watcher)
{
	return watcher->fd;
}

/* A folder that is not there is tried again with the next plan, within a minute. */
static bool follow(Watcher *watcher, GHashTable *before, const char *folder, const char *name)
{
	int watch = inotify_add_watch(watcher->fd, folder, EVENTS);

	if (watch < 0)
		return false;
	g_hash_table_add(watcher->wanted, g_strdup_printf("%d/%s", watch, name));
	return g_hash_table_add(watcher->watches, GINT_TO_POINTER(watch)) &&
	       !g_hash_table_remove(before, GINT_TO_POINTER(watch));
}

bool watcher_follow(Watcher *watcher, const Plan *plan)
{
	g_autoptr(GHashTable) before = watcher->watches;
	GHashTableIter stale;
	bool has_new = false;
	void *watch;

	watcher->watches = g_hash_table_new(NULL, NULL);
	g_hash_table_remove_all(watcher->wanted);
	for (guint i = 0; i < plan->folders->len; i++)
		has_new |= follow(watcher, before, plan->folders->pdata[i], "");
	/* Git replaces a file by renaming another over it, so it is the folder that is watched. */
	for (guint i = 0; i < plan->files->len; i++) {
		g_autofree char *folder = g_path_get_dirname(plan->files->pdata[i]);
		g_autofree char *name = g_path_get_basename(plan->files->pdata[i]);

		has_new |= follow(watcher, before, folder, name);
	}
	g_hash_table_iter_init(&stale, before);
	while (g_hash_table_iter_next(&stale, &watch, NULL))
		inotify_rm_watch(watcher->fd, GPOINTER_TO_INT(watch));
	return has_new;
}

static bool matters(const Watcher *watcher, const struct inotify_event *event)
{
	g_autofree char *all = g_strdup_printf("%d/", event->wd);
	g_autofree char *one = g_strconcat(all, event->len ? event->name : "", NULL);

	return (event->mask & IN_Q_OVERFLOW) || g_hash_table_contains(watcher->wanted, all) ||
	       g_hash_table_contains(watcher->wanted, one);
}

bool watcher_drain(Watcher *watcher)
{
	alignas(struct inotify_event) char buffer[4 * KIB];
	bool any = false;

	for (ssize_t size; (size = read(watcher->fd, buffer, sizeof(buffer))) > 0;) {
		for (const char *at = buffer; at < buffer + size;) {
			const struct inotify_event *event = (const struct inotify_event *)at;

			any = any || matters(watcher, event);
			at += sizeof(*event) + event->len;
		}
	}
	return any;
}
