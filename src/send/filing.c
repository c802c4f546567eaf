#include "send/filing.h"

#include "base/secret.h"
#include "base/text.h"
#include "base/url.h"
#include "net/connection.h"
#include "outbox/copies.h"

#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

enum {
	REPLY_SECONDS = 60,
	MAIL_SECONDS = 10 * 60,
	CAUSE_LIMIT = 300,
};

static CURL *connect_to(const Channel *channel, const char *password, GError **error)
{
	CURL *curl = connection_new(channel->sent, WORDS("imaps", "imap"), channel->ca, error);

	if (!curl)
		return NULL;
	if (!url_is_loopback(channel->sent) || channel->ca)
		curl_easy_setopt(curl, CURLOPT_USE_SSL, (long)CURLUSESSL_ALL);
	curl_easy_setopt(curl, CURLOPT_SERVER_RESPONSE_TIMEOUT, (long)REPLY_SECONDS);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)MAIL_SECONDS);
	curl_easy_setopt(curl, CURLOPT_USERNAME, channel->user);
	curl_easy_setopt(curl, CURLOPT_PASSWORD, password);
	curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
	return curl;
}

static bool append(CURL *curl, Store *store, const char *id, GError **error)
{
	g_autofree char *text = copies_read(store, id, error);
	g_autoptr(GString) mail = g_string_new(text);

	g_string_replace(mail, "\n", "\r\n", 0);

	g_autoptr(FILE) stream = text ? fmemopen(mail->str, mail->len, "r") : NULL;

	if (!stream)
		return text && fail_errno(error, "read the copy");
	curl_easy_setopt(curl, CURLOPT_READDATA, stream);
	curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)mail->len);
	return connection_perform(curl, error);
}

/* After one failure the channel's other copies wait too. Leaves its cause in *cause. */
static bool file_for(char **cause, Store *store, const Channel *channel, const json_t *copies,
		     GError **error)
{
	g_autoptr(GError) problem = NULL;
	g_autofree char *password = secret_read(channel->password, &problem);
	g_autoptr(CURL) curl = password ? connect_to(channel, password, &problem) : NULL;

	json_each (copy, copies) {
		if (!json_says(copy, "channel", channel->name))
			continue;
		if (!problem)
			append(curl, store, json_get_text(copy, "id"), &problem);
		if (problem) {
			g_autofree char *masked = secret_mask(problem->message, password);

			g_free(*cause);
			*cause = text_line(masked, CAUSE_LIMIT);
		}
		if (!copies_settle(store, json_get_text(copy, "id"), problem ? *cause : NULL,
				   error))
			return false;
	}
	return true;
}

bool filing_run(const Snapshot *snapshot, bool patient, GError **error)
{
	Store *store = snapshot->office->store;
	g_autoptr(json_t) copies = copies_list(store, patient, error), done = json_object();
	g_autofree char *cause = NULL;

	json_each (copy, copies) {
		const char *name = json_get_text(copy, "channel");
		const Channel *channel = catalog_get(snapshot->rules->channels, name);
		bool is_wanted = !channel || channel->sent;

		if (!channel || !channel->sent) {
			if (!copies_settle(store, json_get_text(copy, "id"),
					   is_wanted ? "its channel is gone or broken" : NULL,
					   error))
				return false;
		} else if (!json_object_get(done, name) &&
			   !file_for(&cause, store, channel, copies, error)) {
			return false;
		}
		json_set_text(done, name, NULL);
	}
	return copies &&
	       (!cause ||
		fail(error, ERROR_FAILED,
		     "the mail is sent, but its copy is not in the Sent folder yet: %s", cause));
}
