#include "source/listing.h"

#include "base/clock.h"
#include "source/imap.h"
#include "source/maildir.h"
#include "source/mbox.h"
#include "source/rows.h"

void listing_clear(Listing *listing)
{
	g_clear_pointer(&listing->mails, g_ptr_array_unref);
	g_clear_pointer(&listing->version, g_free);
}

void listing_date(const Listing *listing, GPtrArray *mails)
{
	if (listing->source->kind == SOURCE_MAILDIR)
		maildir_date(mails);
	mails_sort(mails);
}

static bool check_alive(const Listing *listing, GError **error)
{
	const Source *source = listing->source;
	GPtrArray *mails = listing->mails;

	if (mails->len + listing->unlisted < source->min_items)
		return fail(error, ERROR_FAILED,
			    "it has %u messages, fewer than its min_items of %d",
			    mails->len + listing->unlisted, (int)source->min_items);
	if (!source->max_age)
		return true;
	listing_date(listing, mails);

	g_autofree char *age = clock_format_duration(source->max_age);

	return (mails->len &&
		((Mail *)mails->pdata[mails->len - 1])->arrived >= clock_now() - source->max_age) ||
	       fail(error, ERROR_FAILED, "no mail has arrived within its max_age of %s", age);
}

static bool list_mail(Listing *listing, const Scope *scope, GError **error)
{
	switch (listing->source->kind) {
	case SOURCE_MBOX:
		return mbox_list(listing, error);
	case SOURCE_IMAP:
		return imap_list(listing, scope, error);
	default:
		return maildir_list(listing, error);
	}
}

bool listing_take(Listing *out, const Source *source, const Scope *scope, GError **error)
{
	*out = (Listing){ .source = source, .mails = mails_new() };
	if (source_is_table(source))
		return rows_list(out, scope, error);
	return (list_mail(out, scope, error) && check_alive(out, error)) ||
	       fail_prefix(error, "the source %s failed: ", source->name);
}

/* From a server they come together, in one connection. */
static bool copy_or_queue(Listing *listing, Mail *mail, GPtrArray *queue, const char *spool,
			  GError **error)
{
	g_autofree char *copy = g_build_filename(spool, mail->id, NULL);

	if (mail->size > MAIL_BYTES_LIMIT) {
		file_refuse_size(mail->path ? mail->path : "the mail", MAIL_BYTES_LIMIT, error);
		return false;
	}
	if (listing->source->kind == SOURCE_IMAP) {
		g_ptr_array_add(queue, mail);
		return true;
	}

	g_autoptr(GBytes) raw = listing->source->kind == SOURCE_MBOX
					? mbox_read(listing, mail, error)
					: maildir_read(listing, mail, error);

	return raw && (mail->is_gone || file_write(AT_FDCWD, copy, g_bytes_get_data(raw, NULL),
						   g_bytes_get_size(raw), 0600, error));
}

static bool copy_all(Listing *listing, const GPtrArray *wanted, guint *left_out, const char *spool,
		     GError **error)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	for (guint i = 0; i < wanted->len; i++) {
		g_autoptr(GError) local = NULL;

		if (copy_or_queue(listing, wanted->pdata[i], queue, spool, &local))
			continue;
		if (!left_out || !error_is(local, ERROR_INVALID))
			return fail_with(error, &local);
		++*left_out;
	}
	return !queue->len || imap_copy(listing, queue, spool, error);
}

bool listing_copy(Listing *listing, const GPtrArray *wanted, guint *left_out, const char *spool,
		  GError **error)
{
	g_autoptr(GError) local = NULL;

	if (copy_all(listing, wanted, left_out, spool, &local))
		return true;
	if (!error_is(local, ERROR_INVALID))
		g_prefix_error(&local, "the source %s failed: ", listing->source->name);
	return fail_with(error, &local);
}
