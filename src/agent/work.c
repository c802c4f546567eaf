#include "agent/work.h"

#include "agent/compose.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

Work *work_new(const Brief *brief)
{
	Work *work = g_new0(Work, 1);

	work->brief = brief;
	work->drafts = g_ptr_array_new_with_free_func(g_free);
	work->written = g_ptr_array_new_with_free_func(g_free);
	return work;
}

void work_free(Work *work)
{
	g_ptr_array_unref(work->drafts);
	g_ptr_array_unref(work->written);
	g_free(work->conclusion);
	g_free(work);
}

static void add_once(GPtrArray *list, char *text)
{
	if (g_ptr_array_find_with_equal_func(list, text, g_str_equal, NULL))
		g_free(text);
	else
		g_ptr_array_add(list, text);
}

void work_add_draft(Work *work, char *draft)
{
	add_once(work->drafts, draft);
}

void work_add_written(Work *work, char *path)
{
	add_once(work->written, path);
}

bool work_reply(Work *work, const char *text, GError **error)
{
	char *draft = compose_reply(work->brief, text, error);

	if (!draft)
		return false;
	work_add_draft(work, draft);
	work->conclusion = g_strdup_printf("Drafted a reply to %s.", work->brief->reply_address);
	return true;
}

/* What was done is told by the code, whatever the model claims. */
static char *make_report(const Work *work)
{
	const Brief *brief = work->brief;
	g_autoptr(GString) report = g_string_new(NULL);

	g_string_printf(report, "%s\n", work->conclusion);
	if (brief->mail && !brief->reply_address && json_array_size(brief->channels) > 0)
		g_string_append(report, "Drafted no reply: the mail has no usable address.\n");
	if (!brief->mail && work->drafts->len > 0)
		g_string_append_printf(report, "Drafted %u message%s.\n", work->drafts->len,
				       work->drafts->len == 1 ? "" : "s");
	for (guint i = 0; i < work->written->len; i++)
		g_string_append_printf(report, "Wrote %s.\n", (char *)work->written->pdata[i]);
	return text_printable(report->str);
}

bool work_deliver(const Work *work, GError **error)
{
	Fd root = work->brief->root;
	g_autofree char *report = make_report(work);

	for (guint i = 0; i < work->drafts->len; i++) {
		g_autofree char *path = g_strdup_printf("out/messages/%u.txt", i + 1);
		const char *draft = work->drafts->pdata[i];

		if (!file_write(root, path, draft, strlen(draft), 0644, error))
			return false;
	}
	if (work->found_nothing && work->drafts->len + work->written->len == 0 &&
	    !file_write(root, "out/nothing", "", 0, 0644, error))
		return false;
	return file_write_fd(STDOUT_FILENO, report, strlen(report), "the report", error);
}
