#include "base/text.h"
#include "office/message.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <yaml.h>

#undef fail
#include <cmocka.h>

#define BLOB "0123456789abcdef0123456789abcdef01234567"

static Message *parse(const char *text, GError **error)
{
	g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
	g_autoptr(GTimeZone) zone = g_time_zone_new_offset(3600);

	return message_parse(bytes, "a.txt", zone, error);
}

static Message *parse_good(const char *text)
{
	g_autoptr(GError) error = NULL;
	Message *message = parse(text, &error);

	if (!message)
		fail_msg("%s\n%s", error->message, text);
	return message;
}

/* The given lines start on line 3. */
static char *with_header(const char *lines)
{
	return g_strdup_printf("---\nchannel: mail\n%s\n---\nHello.\n", lines);
}

static Message *parse_header(const char *lines)
{
	g_autofree char *text = with_header(lines);

	return parse_good(text);
}

static void assert_refused(const char *text, const char *pattern)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(Message) message = parse(text, &error);

	if (message || !error_is(error, ERROR_INVALID) ||
	    !g_pattern_match_simple(pattern, error->message))
		fail_msg("wanted %s, got %s", pattern, error ? error->message : "a message");
}

static void assert_header_refused(const char *lines, const char *pattern)
{
	g_autofree char *text = with_header(lines);

	assert_refused(text, pattern);
}

static void test_the_spelling_that_reeve_writes(void **state G_GNUC_UNUSED)
{
	g_autoptr(Message) message = parse_header(
		"approved: true\n# a note\n\nto: Ada <ada@example.test>, bob@example.test\n"
		"bcc: [eve@example.test]\ncc:\nsubject: Re: Invoice #114\nin_reply_to: b@x\n"
		"references: <a@[192.0.2.1]>,<c,d@x> b@x\nattach:\n- ./a, b.pdf\n- c@2x.png@" BLOB
		"\nkey: invoice-114\nnot_before: 2027-01-31\nexpires: 2027-02-01T09:00Z");
	g_autofree char *text = message_format(message);
	const Attachment *pinned = message->attachments->pdata[1];

	assert_string_equal(pinned->path, "c@2x.png");
	assert_string_equal(pinned->blob, BLOB);
	assert_string_equal(
		text, "---\nchannel: mail\nto:\n  - Ada <ada@example.test>\n  - bob@example.test\n"
		      "bcc: eve@example.test\nsubject: \"Re: Invoice #114\"\nin_reply_to: <b@x>\n"
		      "references: <a@[192.0.2.1]> <c,d@x> <b@x>\nattach:\n  - \"a, b.pdf\"\n"
		      "  - c@2x.png@" BLOB "\nkey: invoice-114\nnot_before: 2027-01-30T23:00:00Z\n"
		      "expires: 2027-02-01T09:00:00Z\napproved: true\n---\nHello.\n");
}

static void test_a_value_is_the_rest_of_its_line(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "subject: Re: Invoice #114  ", "Re: Invoice #114" },
		{ "subject: [urgent] *now* {x}", "[urgent] *now* {x}" },
		{ "subject: \"Yes\" or \"no\"", "\"Yes\" or \"no\"" },
		{ "subject: 'tis late", "'tis late" },
		{ "subject: C:\\new", "C:\\new" },
		{ "subject: \"caf\\u00e9 \\\"x\\\" \"", "café \"x\" " },
		{ "subject: 'it''s \\n'", "it's \\n" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Message) message = parse_header(cases[i][0]);

		assert_string_equal(message->subject, cases[i][1]);
	}

	g_autoptr(Message) empty = parse_header("subject:\nin_reply_to: \"\"\nreferences:\nkey:");

	assert_true(!empty->subject && !empty->in_reply_to && !empty->references[0] && !empty->key);
	assert_int_equal(empty->approved, FLAG_ABSENT);
}

static void test_ways_to_write_a_list(void **state G_GNUC_UNUSED)
{
	static const char *const cases[] = {
		"to: \"Øre, Å\" <a@x.test>, O'Neil <o'n@x.test>,",
		"to: [\"Øre, Å\" <a@x.test>, 'O''Neil <o''n@x.test>']",
		"to: '\"Øre, Å\" <a@x.test>, O''Neil <o''n@x.test>'",
		"to:\n  - \"Øre, Å\" <a@x.test>\n\n  # - c@x.test\n- \"O'Neil\"<o'n@x.test>",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Message) message = parse_header(cases[i]);
		g_autofree char *list = address_format_list(message->to);

		assert_string_equal(list, "\"Øre, Å\" <a@x.test>, O'Neil <o'n@x.test>");
	}
}

static void test_files_as_editors_save_them(void **state G_GNUC_UNUSED)
{
	static const char *const cases[] = {
		"\xef\xbb\xbf---\r\nchannel: mail\r\n---\r\n\r\none \r\n---\r\napproved: true",
		"\n \n--- \rchannel:\tmail \r---\t\r\rone \r---\rapproved: true",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Message) message = parse_good(cases[i]);

		assert_string_equal(message->channel, "mail");
		assert_string_equal(message->text, "\none \n---\napproved: true");
		assert_int_equal(message->approved, FLAG_ABSENT);
	}
}

static void test_refusals(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "subjcet: x", "a.txt:3: unknown key \"subjcet\"; did you mean \"subject\"?" },
		{ "To: a@x.test", "a.txt:3: *did you mean \"to\"?" },
		{ "approved: false\napproved: true", "a.txt:4: *twice*" },
		{ "approved: yes", "a.txt:3: *`approved: true`*" },
		{ "approved: True", "*not a flag*" },
		{ "approved: \"true\"", "*not a flag*" },
		{ "approved: true # not yet", "*not a flag*" },
		{ "approved:", "*not a flag*" },
		{ "subject: >\n  approved: true", "a.txt:4: *indented*" },
		{ "to: a@x.test\n- b@x.test", "a.txt:4: *must follow*" },
		{ "Dear Ada", "a.txt:3: *not `key: value`*" },
		{ "subject: \"a\\nBcc: b@x.test\"", "*line end*" },
		{ "subject: \"a\\0b\"", "*zero byte*" },
		{ "subject: \"a\\rb\"", "*U+000D*" },
		{ "subject: \"a\\u202eb\"", "*U+202E*" },
		{ "subject: \"C:\\docs\"", "*backslash*" },
		{ "# a\xe2\x80\x8b", "a.txt:3: *U+200B*" },
		{ "subject: caf\xe9", "a.txt: line 3 is not UTF-8*" },
		{ "to: ada", "*not an address*" },
		{ "to: a..b@x.test", "*not an address*" },
		{ "to: a@x.test.", "*not an address*" },
		{ "to: a@x.test # Ada", "*not an address*" },
		{ "to: a@x.test; b@x.test", "*comma between*" },
		{ "to: a@x.test <b@x.test>", "*comma between*" },
		{ "to: \"Ada <a@x.test>", "*not closed*" },
		{ "to: a@bücher.test", "*xn--*" },
		{ "in_reply_to: <a b@x>", "*not a message id*" },
		{ "in_reply_to: a@x>", "*not a message id*" },
		{ "in_reply_to: a@x b@x", "*more than one*" },
		{ "attach: /etc/hostname", "*not a file of the office*" },
		{ "attach: a/../../b", "*not a file of the office*" },
		{ "attach: ..@" BLOB, "*not a file of the office*" },
		{ "expires: tomorrow", "*not a time*" },
		{ "expires:", "*not a time*" },
		{ "expires: 1970-01-01T00:00Z", "*out of range*" },
		{ "expires: 2027-01-01\nnot_before: 2027-01-02", "a.txt:4: *never be sent*" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_header_refused(cases[i][0], cases[i][1]);
	assert_refused("", "a.txt:1: *starts with a header*");
	assert_refused("Hello.\n", "a.txt:1: *starts with a header*");
	assert_refused("---\nchannel: mail\n", "a.txt:2: *no end*");
	assert_refused("---\n---\nHello.", "*no channel*");
	assert_refused("---\nchannel: ../x\n---\nHello.", "a.txt:2: *not a channel*");
	assert_refused("---\nchannel: mail\n---", "a.txt:3: *no text*");
	assert_refused("---\nchannel: mail\n---\n \n", "a.txt:3: *no text*");
	assert_refused("---\nchannel: mail\n---\none\n\x1b[2K", "a.txt:5: *U+001B*");
}

static char *repeat(const char *start, const char *piece, size_t count)
{
	GString *text = g_string_new(start);

	while (count--)
		g_string_append(text, piece);
	return g_string_free(text, false);
}

static void test_limits(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *start, *piece;
		size_t most;
		const char *pattern;
	} cases[] = {
		{ "cc: c@x.test\nto: ", "a@x.test,", MESSAGE_RECIPIENTS - 1, "*100 recipients*" },
		{ "attach: ", "a.pdf,", 100, "*100 attachments*" },
		{ "subject: ", "x", 2000, "*2000 bytes*" },
		{ "references: ", "x", 980, "*980 bytes*" },
		{ "to: a@", "x", 252, "*254 characters*" },
		{ "", "#", 128 * 1024 - 18, "*128 KiB*" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *most = repeat(cases[i].start, cases[i].piece, cases[i].most);
		g_autofree char *more = repeat(most, cases[i].piece, 1);

		message_free(parse_header(most));
		assert_header_refused(more, cases[i].pattern);
	}

	g_autofree char *huge = repeat("---\nchannel: mail\n---\n", "x", MESSAGE_LIMIT);

	assert_refused(huge, "*1 MiB*");
}

static bool is_same(const char *a, const char *b, const char *b_salt)
{
	g_autoptr(Message) first = parse_header(a);
	g_autoptr(Message) second = parse_header(b);
	g_autofree char *one = message_fingerprint(first, "salt");
	g_autofree char *other = message_fingerprint(second, b_salt);

	return g_str_equal(one, other);
}

static void test_fingerprint(void **state G_GNUC_UNUSED)
{
	assert_true(is_same("to: a@x, b@x", "cc: Bob <B@x>\nbcc: a@x\napproved: true", "salt"));
	assert_false(is_same("to: a@x", "to: a@x", "pepper"));
	assert_false(is_same("to: a@x", "to: a@x\nbcc: b@x", "salt"));
	assert_false(is_same("subject: a", "key: a", "salt"));
	assert_false(is_same("key: a", "key: b", "salt"));
	assert_false(is_same("---\nOne.", "---\nTwo.", "salt"));
}

static char *random_text(GRand *random, bool is_hostile)
{
	g_auto(GStrv) pieces = g_strsplit(
		"a~Zoë~会~ ~\t~\"~'~\\~\\n~,~:~: ~ #~#~- ~---~[~]~{~<~>~@~&~*~!~|~%~=?~true~null~1~"
		"\xc2\xa0~\xef\xbf\xbf~approved: true~"
		/* The last six are hostile. */
		"\napproved: true\n~\n---\n~\rbcc: e@x.test\r~\"\napproved: true\nkey: \"~"
		"\xe2\x80\xa8"
		"approved: true~\xc2\x85",
		"~", -1);
	int choices = (int)g_strv_length(pieces) - (is_hostile ? 0 : 6);
	GString *text = g_string_new(NULL);

	for (int count = g_rand_int_range(random, 1, 6); count > 0; count--)
		g_string_append(text, pieces[g_rand_int_range(random, 0, choices)]);
	return g_string_free(text, false);
}

static Message *random_message(GRand *random, bool is_hostile)
{
	Message *message = message_new();

	message->channel = g_strdup("no");
	message->subject = random_text(random, is_hostile);
	message->key = random_text(random, is_hostile);
	message->text = g_strdup("---\napproved: true\n---\n");
	message->approved = g_rand_int_range(random, FLAG_ABSENT, FLAG_TRUE + 1);
	for (int count = g_rand_int_range(random, 0, 3); count > 0; count--) {
		Address *address = address_parse("'a@x.test", NULL);
		Attachment *attachment = g_new0(Attachment, 1);

		address->name = random_text(random, is_hostile);
		if (text_is_blank(address->name))
			g_clear_pointer(&address->name, g_free);
		g_ptr_array_add(message->to, address);
		attachment->path = random_text(random, is_hostile);
		attachment->blob = g_rand_boolean(random) ? g_strdup(BLOB) : NULL;
		g_ptr_array_add(message->attachments, attachment);
	}
	return message;
}

static void assert_equal_messages(const Message *a, const Message *b)
{
	assert_string_equal(a->subject, b->subject);
	assert_string_equal(a->key, b->key);
	assert_string_equal(a->text, b->text);
	assert_int_equal(a->approved, b->approved);
	assert_int_equal(a->to->len, b->to->len);
	assert_int_equal(a->bcc->len, b->bcc->len);
	assert_int_equal(a->attachments->len, b->attachments->len);
	for (guint i = 0; i < a->to->len; i++) {
		const Address *to = a->to->pdata[i], *other_to = b->to->pdata[i];
		const Attachment *file = a->attachments->pdata[i];
		const Attachment *other_file = b->attachments->pdata[i];

		assert_int_equal(g_strcmp0(to->name, other_to->name), 0);
		assert_string_equal(to->mailbox, other_to->mailbox);
		assert_string_equal(file->path, other_file->path);
		assert_int_equal(g_strcmp0(file->blob, other_file->blob), 0);
	}
}

/* What libyaml reads for a key of the header; "" when it is absent. */
static char *yaml_value(const char *text, const char *key)
{
	yaml_parser_t parser;
	yaml_document_t document;
	const char *found = "";

	yaml_parser_initialize(&parser);
	yaml_parser_set_input_string(&parser, (const yaml_char_t *)text, strlen(text));
	if (!yaml_parser_load(&parser, &document))
		fail_msg("%s\n%s", parser.problem, text);

	const yaml_node_t *root = yaml_document_get_root_node(&document);

	for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
	     pair < root->data.mapping.pairs.top; pair++)
		if (g_str_equal(yaml_document_get_node(&document, pair->key)->data.scalar.value,
				key))
			found = (char *)yaml_document_get_node(&document, pair->value)
					->data.scalar.value;

	char *value = g_strdup(found);

	yaml_document_delete(&document);
	yaml_parser_delete(&parser);
	return value;
}

static void test_round_trip(void **state G_GNUC_UNUSED)
{
	static const char *const flags[] = { "", "false", "true" };
	g_autoptr(GRand) random = g_rand_new_with_seed(114);
	unsigned refused = 0;

	for (int i = 0; i < 4000; i++) {
		bool is_hostile = i % 2;
		g_autoptr(Message) message = random_message(random, is_hostile);
		g_autofree char *text = message_format(message);
		g_autoptr(Message) back = is_hostile ? parse(text, NULL) : parse_good(text);
		g_autofree char *subject = yaml_value(text, "subject");
		g_autofree char *flag = yaml_value(text, "approved");

		assert_string_equal(subject, message->subject);
		assert_string_equal(flag, flags[message->approved]);
		if (back)
			assert_equal_messages(message, back);
		refused += !back;
	}
	assert_in_range(refused, 1000, 1999);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_spelling_that_reeve_writes),
		cmocka_unit_test(test_a_value_is_the_rest_of_its_line),
		cmocka_unit_test(test_ways_to_write_a_list),
		cmocka_unit_test(test_files_as_editors_save_them),
		cmocka_unit_test(test_refusals),
		cmocka_unit_test(test_limits),
		cmocka_unit_test(test_fingerprint),
		cmocka_unit_test(test_round_trip),
	};

	return cmocka_run_group_tests_name("message", tests, NULL, NULL);
}
