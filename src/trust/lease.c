#include "trust/lease.h"

#include "base/file.h"

#include <fcntl.h>

json_t *lease_read(const Host *host)
{
	g_autofree char *path = host_path(host, "lease", NULL);
	g_autoptr(GBytes) bytes = file_read(AT_FDCWD, path, MIB, NULL);
	json_t *lease = bytes ? json_parse_bytes(bytes, path, NULL) : NULL;

	return lease ? lease : json_object();
}

bool lease_check_seated(const Host *host, GError **why)
{
	g_autoptr(json_t) lease = lease_read(host);

	return !json_get_int(lease, "deposed") ||
	       fail(why, ERROR_INVALID,
		    "another machine has taken over from this host; stop Reeve here, or take it "
		    "back with: reeve trust --take-over");
}

bool lease_check(const Office *office, GError **why)
{
	if (!office->host || !office->host->link)
		return true;

	g_autoptr(json_t) lease = lease_read(office->host);
	const char *trouble = json_get_text(lease, "trouble");

	if (!lease_check_seated(office->host, why))
		return false;
	return ABS(clock_now() - json_get_int(lease, "read")) < LEASE_LENGTH ||
	       fail(why, ERROR_INVALID,
		    "the remote has not been read for 5 minutes, so nothing runs or is sent%s%s",
		    trouble ? ": " : "", trouble ? trouble : "");
}

/* Takes `changes`. */
static bool amend(const Host *host, json_t *changes, GError **error)
{
	g_autofree char *path = host_path(host, "lease", NULL);
	g_autofree char *lock_path = host_path(host, "locks", ".lease");
	g_auto(Fd) lock = file_lock(lock_path, true, error);
	g_autoptr(json_t) before = lease_read(host), lease = json_copy(before);

	json_object_update_new(lease, changes);

	g_autofree char *text = json_line(lease);

	return lock >= 0 && (json_equal(before, lease) || file_save(path, text, error));
}

bool lease_renew(const Host *host, gint64 read, GError **error)
{
	return amend(host, json_pack("{s:I, s:i}", "read", (json_int_t)read, "deposed", 0), error);
}

bool lease_depose(const Host *host, GError **error)
{
	g_autoptr(json_t) lease = lease_read(host);

	return json_get_int(lease, "deposed") ||
	       amend(host, json_pack("{s:I}", "deposed", (json_int_t)clock_now()), error);
}

bool lease_note_miss(const Host *host, const char *trouble, GError **error)
{
	g_autoptr(json_t) lease = lease_read(host);

	return lease_note_trouble(host, trouble, error) &&
	       amend(host,
		     json_pack("{s:I}", "misses", (json_int_t)json_get_int(lease, "misses") + 1),
		     error);
}

bool lease_note_trouble(const Host *host, const char *trouble, GError **error)
{
	g_autoptr(json_t) lease = lease_read(host);
	gint64 failing =
		json_get_int(lease, "failing") ? json_get_int(lease, "failing") : clock_now();

	return amend(host,
		     json_pack("{s:o, s:I}", "trouble", json_text(trouble), "failing",
			       (json_int_t)(trouble ? failing : 0)),
		     error);
}
