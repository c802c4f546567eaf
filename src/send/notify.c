#include "send/notify.h"

#include "alarm/casebook.h"
#include "alarm/news.h"
#include "alarm/route.h"
#include "base/clock.h"
#include "base/text.h"
#include "net/http.h"
#include "office/channels.h"
#include "send/transport.h"

enum {
	/* News that may have arrived is sent again, but not with every tick. */
	DOUBT_PAUSE = 15 * MINUTE,
};

typedef struct {
	const Overview *overview;
	json_t *book;
	gint64 now;
} Notifier;

static bool may_always_leave(void *data G_GNUC_UNUSED)
{
	return true;
}

static bool deliver(const Notifier *notifier, const Rules *route, const char *subject,
		    const char *text, GError **error)
{
	const Channel *channel = route->alarm_channel;
	g_autoptr(Transport) transport = transport_new(channel);
	g_autoptr(Message) message = message_new();
	g_autofree char *uid = text_random(32);
	g_autofree char *whole =
		g_strdup_printf("%s\nOffice: %s on %s\n", text,
				office_folder(notifier->overview->office), g_get_host_name());
	Parcel parcel = {
		.message = message, .uid = uid, .is_alarm = true, .may_leave = may_always_leave
	};

	message->channel = g_strdup(channel->name);
	message->subject = text_printable(subject);
	message->text = text_printable(whole);
	if (channel_is_mail(channel) && !address_parse_list(message->to, route->owner_email, error))
		return false;
	if (ABS(notifier->now - json_get_int(notifier->book, "doubt")) < DOUBT_PAUSE)
		return fail(error, ERROR_FAILED,
			    "channel %s gave no clear answer a short while ago", channel->name);

	Delivery delivery = transport_deliver(transport, &parcel, error);

	if (delivery == DELIVERY_UNKNOWN)
		json_set_int(notifier->book, "doubt", notifier->now);
	return delivery == DELIVERY_SENT;
}

/* Taking the route away would otherwise be the one change that nobody hears of. */
static void note_route(const Notifier *notifier, const Rules *route)
{
	g_autofree char *place = route ? channel_describe(route->alarm_channel) : NULL;
	g_autofree char *mark =
		route ? text_hash(16, route->alarm_channel->name, place, route->owner_email, NULL)
		      : NULL;
	g_auto(Route) former = { 0 };

	if (g_strcmp0(mark, json_get_text(notifier->book, "route")) == 0)
		return;
	if (!route)
		route_find(&former, notifier->overview->office, notifier->overview->snapshot, true);
	if (former.rules)
		deliver(notifier, former.rules, "Reeve: alarms are off",
			"The rules no longer name a channel for alarms, so this is the last "
			"message. To "
			"get them again, add alarms: to " RULES_PATH ".\n",
			NULL);
	json_set_text(notifier->book, "route", mark);
	json_object_del(notifier->book, "doubt");
	news_forget_telling(notifier->book);
}

static bool tell(const Notifier *notifier, const Rules *route, NewsKind kind, GString *told,
		 GError **error)
{
	g_auto(News) news = { 0 };

	news_gather(&news, kind, notifier->book, notifier->overview, notifier->now);
	if (kind == NEWS_ALARMS)
		g_string_append(told, news.text->str);
	if (news.text->len && route &&
	    !deliver(notifier, route, news.subject, news.text->str, error))
		return fail_prefix(error,
				   "the owner could not be told, and the next tick tries again: ");
	json_object_update(notifier->book, news.after);
	return true;
}

/* The ping says that the owner would hear of any alarm, so it is withheld when they would not. */
static bool ping(const Overview *overview, const Rules *route, GError **error)
{
	const Rules *rules = route ? route : overview->snapshot ? overview->snapshot->rules : NULL;

	json_each (alarm, overview->alarms)
		if (!route || json_says(alarm, "kind", "trouble") ||
		    json_says(alarm, "kind", "remote"))
			return true;
	return !rules || !rules->ping || http_get(rules->ping, error) ||
	       fail_prefix(error, "the ping failed: ");
}

static void look(Overview *overview, Office *office, json_t *book, const NotifyOptions *options)
{
	if (options->trouble)
		json_set_text(book, "trouble", *options->trouble ? options->trouble : NULL);
	if (!options->watch) {
		overview_take(overview, office, json_get_text(book, "trouble"));
		return;
	}
	/* A host that is alive tells of the rest itself. */
	overview_watch(overview, office, options->watch);
	for (size_t i = json_array_size(overview->alarms); i-- > 0;)
		if (!json_says(json_array_get(overview->alarms, i), "kind", "host"))
			json_array_remove(overview->alarms, i);
}

bool notify(size_t *open, GString *told, Office *office, const NotifyOptions *options,
	    GError **error)
{
	if (!options->watch && !office->host)
		return office_require_host(office, error);

	g_autofree char *path = casebook_path(office, options->watch);
	g_autoptr(GError) unlocked = NULL;
	g_auto(Fd) lock = casebook_lock(path, &unlocked);
	g_autoptr(json_t) book = casebook_read(path);
	g_autoptr(json_t) before = json_deep_copy(book);
	g_auto(Overview) overview = { 0 };
	g_auto(Route) route = { 0 };
	Notifier notifier = { .overview = &overview, .book = book, .now = clock_now() };
	bool is_told = true;

	look(&overview, office, book, options);
	*open = json_array_size(overview.alarms);
	/* Whoever holds the book is telling. With no book at all, too often beats never. */
	if (error_is(unlocked, ERROR_BUSY))
		return true;
	route_find(&route, office, overview.snapshot, false);
	if (overview.snapshot) {
		json_set_text(book, "commit", HEX(&overview.snapshot->tip));
	} else if (!route.rules) {
		route_clear(&route);
		route_recall(&route, office, json_get_text(book, "commit"));
	}
	note_route(&notifier, route.rules);
	news_open_incidents(book, &overview, notifier.now);
	for (NewsKind kind = 0; is_told && kind < (options->watch ? NEWS_SWITCHES : NEWS_KINDS);
	     kind++)
		is_told = tell(&notifier, route.rules, kind, told, error);
	if (lock >= 0 && !json_equal(book, before) &&
	    !casebook_write(lock, book, is_told ? error : NULL))
		return false;
	if (is_told && unlocked)
		return fail_with(error, &unlocked);
	file_close(&lock);
	return is_told && (!options->ping || ping(&overview, route.rules, error));
}
