#include "send/compose.h"

#include <gmime/gmime.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#undef fail
#include <cmocka.h>

static Message *parse(const char *header)
{
	g_autofree char *text = g_strdup_printf("---\nchannel: mail\n%s\n---\nHello.\n", header);
	g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
	Message *message = message_parse(bytes, "a.txt", NULL, NULL);

	assert_non_null(message);
	return message;
}

static char *compose(const Message *message, ComposeFor use, bool is_alarm)
{
	const Address from = { .name = "Doe, Ada", .mailbox = "ada@example.test" };
	const Parcel parcel = { .message = message, .uid = "c0ffee", .is_alarm = is_alarm };
	g_autoptr(GBytes) mail = compose_mail(&parcel, &from, use);

	return g_strndup(g_bytes_get_data(mail, NULL), g_bytes_get_size(mail));
}

static GMimeMessage *read_back(const char *mail)
{
	GMimeStream *stream = g_mime_stream_mem_new_with_buffer(mail, strlen(mail));
	GMimeParser *parser = g_mime_parser_new_with_stream(stream);
	GMimeMessage *message = g_mime_parser_construct_message(parser, NULL);

	g_object_unref(parser);
	g_object_unref(stream);
	return message;
}

static void assert_content(GMimeObject *part, const void *data, size_t size)
{
	GMimeStream *stream = g_mime_stream_mem_new();
	const GByteArray *content = g_mime_stream_mem_get_byte_array(GMIME_STREAM_MEM(stream));

	g_mime_data_wrapper_write_to_stream(g_mime_part_get_content(GMIME_PART(part)), stream);
	assert_int_equal(content->len, size);
	assert_memory_equal(content->data, data, size);
	g_object_unref(stream);
}

static void test_a_plain_reply(void **state G_GNUC_UNUSED)
{
	g_autoptr(Message) message = parse("to: Bob <bob@x.test>\ncc: Zoë <zoe@x.test>\n"
					   "bcc: eve@x.test\nsubject: Re: Invoice #114\n"
					   "in_reply_to: b,c@[1]\nreferences: no-domain é@x");
	g_autofree char *mail = compose(message, COMPOSE_FOR_SMTP, false);

	assert_true(g_pattern_match_simple("Date: ???, ?? ??? ???? ??:??:?? ?????\r\n*", mail));
	assert_string_equal(strchr(mail, '\n') + 1,
			    "From: \"Doe, Ada\" <ada@example.test>\r\n"
			    "To: Bob <bob@x.test>\r\n"
			    "Cc: =?UTF-8?Q?Zo=C3=AB?= <zoe@x.test>\r\n"
			    "Subject: Re: Invoice #114\r\n"
			    "Message-ID: <c0ffee@example.test>\r\n"
			    "In-Reply-To: <b,c@[1]>\r\n"
			    "References: <no-domain> <b,c@[1]>\r\n"
			    "MIME-Version: 1.0\r\n"
			    "Content-Type: text/plain; charset=utf-8\r\n"
			    "Content-Transfer-Encoding: 7bit\r\n\r\nHello.\r\n");
}

static void test_an_alarm_on_file(void **state G_GNUC_UNUSED)
{
	g_autoptr(Message) message =
		parse("bcc: eve@x.test\nin_reply_to: b@x\nreferences: a@x b@x");
	g_autofree char *mail = compose(message, COMPOSE_FOR_FILE, true);

	assert_null(strchr(mail, '\r'));
	assert_non_null(strstr(mail, "\nBcc: eve@x.test\n"));
	assert_non_null(strstr(mail, "\nReferences: <a@x> <b@x>\n"));
	assert_non_null(strstr(mail, "\nAuto-Submitted: auto-generated\n"));
}

static void test_attachments_keep_every_byte(void **state G_GNUC_UNUSED)
{
	static const char data[] = "a\r\nb\n\0\xff";
	static const char *const names[] = { "résumé \"会\".pdf", "a.eml", "=_utf-8?q?a.exe?=" };
	g_autoptr(Message) message =
		parse("attach: files/résumé \"会\".pdf, a.eml, =?utf-8?q?a.exe?=");

	for (guint i = 0; i < message->attachments->len; i++)
		((Attachment *)message->attachments->pdata[i])->content =
			g_bytes_new(data, sizeof(data));

	g_autofree char *mail = compose(message, COMPOSE_FOR_SMTP, false);
	GMimeMessage *back = read_back(mail);
	GMimeMultipart *parts = GMIME_MULTIPART(g_mime_message_get_mime_part(back));

	assert_int_equal(g_mime_multipart_get_count(parts), 1 + G_N_ELEMENTS(names));
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		GMimeObject *part = g_mime_multipart_get_part(parts, (int)i + 1);

		assert_string_equal(g_mime_part_get_filename(GMIME_PART(part)), names[i]);
		assert_content(part, data, sizeof(data));
	}
	g_object_unref(back);
}

static char *random_text(GRand *random)
{
	static const char *const pieces[] = {
		"a", ".", " ", "\t", "\n", "\n.\n", "From ", "é", "会", "=", "=?utf-8?q?x?=", "\"",
	};
	GString *text = g_string_new("x");

	for (int count = g_rand_int_range(random, 0, 30); count > 0; count--) {
		const char *piece = pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))];

		for (int times = g_rand_int_range(random, 0, 50) ? 1 : 2000; times > 0; times--)
			g_string_append(text, piece);
	}
	return g_string_free(text, false);
}

static void test_any_text_arrives_whole(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(114);

	for (int i = 0; i < 500; i++) {
		g_autoptr(Message) message = message_new();

		message->subject = g_strdelimit(random_text(random), "\n", ' ');
		message->text = random_text(random);

		g_autofree char *mail = compose(message, COMPOSE_FOR_FILE, false);
		GMimeMessage *back = read_back(mail);

		assert_true(g_str_is_ascii(mail));
		for (const char *line = mail, *end; *line; line = end + 1) {
			end = strchr(line, '\n');
			assert_non_null(end);
			assert_in_range(end - line, 0, 998);
			assert_int_not_equal(end[-1], ' ');
		}
		assert_string_equal(g_mime_message_get_subject(back), message->subject);
		assert_content(g_mime_message_get_mime_part(back), message->text,
			       strlen(message->text));
		g_object_unref(back);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_plain_reply),
		cmocka_unit_test(test_an_alarm_on_file),
		cmocka_unit_test(test_attachments_keep_every_byte),
		cmocka_unit_test(test_any_text_arrives_whole),
	};

	return cmocka_run_group_tests_name("compose", tests, NULL, NULL);
}
