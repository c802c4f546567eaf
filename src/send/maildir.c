/* Delivery into a local Maildir: a mail exists once it is renamed into new/. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "send/carrier.h"
#include "send/compose.h"

#include <stdio.h>
#include <unistd.h>

static bool make_folders(const char *maildir, GError **error)
{
	static const char *const names[] = { "tmp", "new", "cur" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *path = g_build_filename(maildir, names[i], NULL);

		if (!file_make_folder(path, error))
			return false;
	}
	return true;
}

static bool write_synced(const char *path, GBytes *mail, GError **error)
{
	g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return fail_errno(error, "write %s", path);
	return file_write_fd(fd, g_bytes_get_data(mail, NULL), g_bytes_get_size(mail), path,
			     error) &&
	       (fsync(fd) == 0 || fail_errno(error, "sync %s", path));
}

static bool sync_folder(const char *path, GError **error)
{
	g_auto(Fd) fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return (fd >= 0 && fsync(fd) == 0) || fail_errno(error, "sync %s", path);
}

Delivery maildir_deliver(Transport *transport, const Parcel *parcel, GError **error)
{
	const Channel *channel = transport->channel;
	g_autoptr(GBytes) mail = compose_mail(parcel, channel->from, COMPOSE_FOR_FILE);
	g_autofree char *random = text_random(32);
	g_autofree char *name =
		g_strdup_printf("%" G_GINT64_FORMAT ".R%s.reeve", clock_now(), random);
	g_autofree char *draft = g_build_filename(channel->path, "tmp", name, NULL);
	g_autofree char *folder = g_build_filename(channel->path, "new", NULL);
	g_autofree char *delivered = g_build_filename(folder, name, NULL);

	if (!make_folders(channel->path, error))
		return DELIVERY_DOWN;
	if (!parcel_may_leave(parcel))
		return parcel_kept(error);
	if (write_synced(draft, mail, error) &&
	    (rename(draft, delivered) == 0 || fail_errno(error, "write %s", delivered)))
		return sync_folder(folder, error) ? DELIVERY_SENT : DELIVERY_UNKNOWN;
	unlink(draft);
	return DELIVERY_DOWN;
}
