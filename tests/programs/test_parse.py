"""reeve-parse, on mail as it really comes."""

import base64
import html.entities
import itertools
import json
import os
import random
import resource
import signal
import subprocess
from email.message import EmailMessage
from urllib.parse import quote

import pytest

from support import BUILD

PARSE = BUILD / "reeve-parse"
KIB, MIB = 1 << 10, 1 << 20
FROM = b"From: ada@example.test\n"
PLAIN = FROM + b"Subject: Hello\n\nOne\nTwo\n"
BOUNDARIES = (b"boundary-%d-" % number for number in itertools.count())


def part(content_type, body, *headers):
    head = "\n".join([f"Content-Type: {content_type}", *headers])
    return head.encode() + b"\n\n" + body


def multipart(subtype, *parts):
    boundary = next(BOUNDARIES)
    body = b"".join(b"--%s\n%s\n" % (boundary, one) for one in parts) + b"--%s--\n" % boundary
    return part(f'multipart/{subtype}; boundary="{boundary.decode()}"', body)


def attachment(name, data=b"data"):
    return part(
        "Application/PDF",
        base64.encodebytes(data),
        f"Content-Disposition: attachment; filename*=utf-8''{quote(name, safe='')}",
        "Content-Transfer-Encoding: base64",
    )


def run(*arguments, **options):
    return subprocess.run([PARSE, *arguments], capture_output=True, text=True, **options)


class Inbox:
    def __init__(self, folder):
        self.source, self.out = folder / "in", folder / "out"
        self.source.mkdir()

    def parse_all(self, mails):
        for name, mail in mails.items():
            (self.source / name).write_bytes(mail)
        done = run("mail", self.source, self.out)
        assert done.returncode == 0, done.stderr
        self.stderr = done.stderr
        return {path.stem: json.loads(path.read_bytes()) for path in self.out.glob("*.json")}

    def parse(self, mail):
        result = self.parse_all({"1": mail})["1"]
        assert self.stderr == ""
        return result

    def text(self, body):
        return self.parse(FROM + body)["text"]


@pytest.fixture
def inbox(tmp_path):
    return Inbox(tmp_path)


def test_a_whole_mail(inbox):
    mail = EmailMessage()
    mail["From"] = "Zoë Sample <Zoe@Example.TEST>"
    mail["To"] = '"Sample, Ada" <ada@example.test>, Team: bo@example.test, cy@example.test;'
    mail["Cc"] = "di@example.test"
    mail["Reply-To"] = "Desk <desk@example.test>"
    mail["Subject"] = subject = "Facture n° 114, réglée ? " * 5 + "請求書"
    mail["Date"] = "Mon, 04 Jan 2027 00:30:00 +0100"
    mail["Message-ID"] = "<3@example.test>"
    mail["In-Reply-To"] = "<2@example.test>"
    mail["References"] = "<1@example.test> <2@example.test>"
    mail.set_content("Voilà.\n")
    mail.add_alternative("<p>Other</p>", subtype="html")
    data = bytes(range(256))
    mail.add_attachment(data, "application", "pdf", filename="reçu 114.pdf")

    path = "1.files/reçu_114.pdf"
    assert inbox.parse(bytes(mail)) == {
        "from": "Zoe@example.test",
        "from_name": "Zoë Sample",
        "to": "ada@example.test, bo@example.test, cy@example.test",
        "cc": "di@example.test",
        "reply_to": "desk@example.test",
        "subject": subject,
        "date": "2027-01-03T23:30:00Z",
        "text": "Voilà.\n",
        "message_id": "<3@example.test>",
        "in_reply_to": "<2@example.test>",
        "references": ["<1@example.test>", "<2@example.test>"],
        "attachments": [
            {"name": "reçu_114.pdf", "type": "application/pdf", "size": 256, "path": path}
        ],
        "truncated": False,
        "automatic": False,
    }
    assert (inbox.out / path).read_bytes() == data


def test_what_is_missing_is_empty(inbox):
    strings = "from from_name to cc reply_to date text message_id in_reply_to".split()
    assert inbox.parse(b"Subject: Only") == dict.fromkeys(strings, "") | {
        "subject": "Only",
        "references": [],
        "attachments": [],
        "truncated": False,
        "automatic": False,
    }


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + PLAIN,
        PLAIN.replace(b"\n", b"\r\n"),
        PLAIN.replace(b"\n", b"\r"),
        b"\n" + PLAIN,
        b"From bo@example.test Mon Jan  4 09:00:00 2027\n" + PLAIN,
        b"\xef\xbb\xbfFrom - Mon Jan  4 09:00:00 2027\r\n" + PLAIN.replace(b"\n", b"\r\n"),
        FROM + b"this line is no header\n" + PLAIN.removeprefix(FROM),
    ],
)
def test_the_way_it_was_saved_changes_nothing(inbox, saved):
    mail = inbox.parse(saved)
    assert mail["text"] == "One\nTwo\n"
    assert mail == inbox.parse(PLAIN)


@pytest.mark.parametrize(
    ("header", "key", "value"),
    [
        ("From: a@BÜCHER.example".encode(), "from", "a@xn--bcher-kva.example"),
        (b"From: a@XN--BCHER-KVA.example", "from", "a@xn--bcher-kva.example"),
        ("From: zoë@straße.example".encode(), "from", "zoë@xn--strae-oqa.example"),
        (b'From: "boss@example.test" <other@example.test>', "from", "other@example.test"),
        (b"From: Sample, Ada <ada@example.test>", "from", "ada@example.test"),
        (b"From: ada@example.test (Ada)", "from_name", "Ada"),
        (b"From: a@example.test\nFrom: b@example.test", "from", "a@example.test"),
        (b"From: Ada", "from", ""),
        (b"From: a@[../..]", "from", ""),
        (b"From: a@*.example.test", "from", ""),
        (b"From: Zo\xeb <z@example.test>", "from_name", "Zoë"),
        (b"From: =?utf-8?b?w6k=?= =?utf-8?b?YQ==?= =?utf-8?b?YWJj?= <a@b>", "from_name", "éaabc"),
        (b"Subject: =?utf-8?B?Y2Fmww==?= =?utf-8?B?qQ==?= \xe9", "subject", "café é"),
        (b"To: undisclosed-recipients:;", "to", ""),
        (b"To: a@example.test; b@example.test", "to", "a@example.test, b@example.test"),
        (b"To: a@example.test\nTo: b@example.test", "to", "a@example.test, b@example.test"),
        (b"Subject: =?iso-8859-2?Q?Ia=BAi?=", "subject", "Iaşi"),
        (b"Subject: =?utf-8?Q?caf=C3?=\n =?utf-8?Q?=A9?=", "subject", "café"),
        (b"Subject: =?utf-8?B?w6k=?=\n =?utf-8?B?w6k=?=", "subject", "éé"),
        ("Subject: café".encode(), "subject", "café"),
        (b"Subject: caf\xe9 5\x80", "subject", "café 5€"),
        (b"Subject: =?utf-8?Q?a=0D=0ABcc:_b?=", "subject", "a  Bcc: b"),
        (b"Subject: a\0b", "subject", "a b"),
        (b"Date: 4 Jan 27 09:00 EST", "date", "2027-01-04T14:00:00Z"),
        (b"Date: soon", "date", ""),
        (b"Message-ID: bare@example.test", "message_id", "<bare@example.test>"),
        (
            b"Message-ID:\n <a..b@c@xn--bcher-kva.example>",
            "message_id",
            "<a..b@c@xn--bcher-kva.example>",
        ),
        (b"Message-ID: <>", "message_id", ""),
        (b"Message-ID: <a\x1b@example.test>", "message_id", ""),
        (b"In-Reply-To: <1@example.test> (Ada's message)", "in_reply_to", "<1@example.test>"),
        (b"References: <1@a>,<2\n @a> <3", "references", ["<1@a>", "<2@a>"]),
    ],
)
def test_headers(inbox, header, key, value):
    assert inbox.parse(header + b"\nReceived: by example.test\n\nText\n")[key] == value


@pytest.mark.parametrize(
    ("header", "is_automatic"),
    [
        ("Auto-Submitted: auto-replied", True),
        ("auto-submitted: Auto-Generated; owner=x", True),
        ("Auto-Submitted: no\nAuto-Submitted: auto-replied", True),
        ("Auto-Submitted: No (a person)", False),
        ("Auto-Submitted: (a person) no", False),
        ("Precedence: Bulk", True),
        ("Precedence: junk", True),
        ("Precedence: list", True),
        ("Precedence: auto_reply", True),
        ("Precedence: first-class", False),
        ("X-Autoreply: yes", True),
        ("X-Autorespond: Away", True),
        ("X-Failed-Recipients: bo@example.test", True),
        ("Return-Path: <>", True),
        ("Return-Path: < >", True),
        ("Return-Path: <ada@example.test>", False),
        ("From: MAILER-DAEMON", True),
        ("From: Mail Delivery <mailer-daemon@example.test>", True),
        ("Content-Type: multipart/report; report-type=delivery-status; boundary=b", True),
        ("X-Note: Auto-Submitted: auto-replied", False),
    ],
)
def test_automatic(inbox, header, is_automatic):
    assert inbox.parse(f"{header}\nSubject: Hi\n\nText\n".encode())["automatic"] is is_automatic


@pytest.mark.parametrize(
    ("label", "data", "text"),
    [
        ("koi8-r", "Счёт".encode("koi8-r"), "Счёт"),
        ("Shift_JIS", "請求書".encode("shift_jis") * 2000, "請求書" * 2000),
        ("iso-2022-jp", "請求書".encode("iso-2022-jp"), "請求書"),
        ("gb2312", "发票镕".encode("gbk"), "发票镕"),
        ("ks_c_5601-1987", "청구서".encode("euc-kr"), "청구서"),
        ("windows-1255", "שלום".encode("cp1255"), "שלום"),
        ("iso-8859-8-i", "שלום".encode("iso-8859-8"), "שלום"),
        ("utf-16", "a\r\né".encode("utf-16"), "a\né"),
        ("ISO-8859-1", b"\x935\x80\x94 \xe9", "“5€” é"),
        ("us-ascii", "café".encode(), "café"),
        ("unknown-8bit", b"caf\xe9", "café"),
        (None, "café".encode(), "café"),
        (None, b"caf\xe9 au lait", "café au lait"),
        (None, b"a\0b", "ab"),
        ("utf-8", b"a\0b", "ab"),
        ("utf-8", b"\xc3\xa9\xff\xc3\xa9\xc3", "é\ufffdé\ufffd"),
        ("utf-8", b"\xef\xbb\xbfa\rb\r\n.\n" + b"c" * 2000, "a\nb\n.\n" + "c" * 2000),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_charsets(inbox, label, data, text):
    content_type = f"text/plain; charset={label}" if label else "text/plain"
    body = part(content_type, base64.encodebytes(data), "Content-Transfer-Encoding: base64")
    assert inbox.text(body) == text


def test_quoted_printable(inbox):
    encoding = "Content-Transfer-Encoding: Quoted-Printable"
    assert inbox.text(part("text/plain; charset=ISO-8859-2", b"Ia=\n=BAi", encoding)) == "Iaşi"


@pytest.mark.parametrize(
    ("parameters", "body", "text"),
    [
        ("format=flowed", "one \r\ntwo\r\n From me\r\n", "one two\nFrom me\n"),
        ("format=Flowed; DelSp=Yes", "unbro \nken  \nline\n", "unbroken line\n"),
        ("format=flowed", "> a \n> b \n>> c\n>\nd\n", "> a b \n>> c\n>\nd\n"),
        ("format=flowed", "bye \n-- \nAda\n", "bye \n-- \nAda\n"),
        ("format=fixed", "one \ntwo\n", "one \ntwo\n"),
    ],
)
def test_flowed(inbox, parameters, body, text):
    assert inbox.text(part(f"text/plain; {parameters}", body.encode())) == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<!DOCTYPE html><title>T</title><STYLE>p>a{}</Style><script>'<p>x'</script>Hi", "Hi"),
        ("<p>one\n  two</p><p>three<br>four<br/><br><br>five", "one two\n\nthree\nfour\n\nfive"),
        ("<div>a</div><div><br></div><div>b</div><div>c</div>", "a\n\nb\nc"),
        ("un<b>broken</b> <o:p>&nbsp;</o:p>word", "unbroken word"),
        ("a<!--[if mso]><p>x</p><![endif]--><![if !mso]>b<![endif]><!-->c", "abc"),
        ("&lt;b&gt; &amp;amp; &#233;&#xE9;&eacute &#146; R&D &what;", "<b> &amp; ééé ’ R&D &what;"),
        ("&#0;&#xD800;&#99999999999999999999;&#27;&#", "\ufffd\ufffd\ufffd&#"),
        ("1 < 2 <3 <", "1 < 2 <3 <"),
        (
            '<a title="a>b" HREF = "https://example.test/?a&amp;b&copy=1">Pay</a>.',
            "Pay <https://example.test/?a&b&copy=1>.",
        ),
        ("<a href=https://example.test/>https://example.test/</a>", "https://example.test/"),
        ("<a href='mailto:a@example.test'>a@example.test</a>", "a@example.test"),
        ("<a href='#top'>Up</a> <a href='JavaScript:go()'>Go</a>", "Up Go"),
        ("<img src=x alt='Our logo'><img src=pixel>", "[Our logo]"),
        ("<ul><li>a<li> b</ul>c", "- a\n- b\n\nc"),
        ("<table><tr><th>Item<th>Sum<tr><td>Tea</td> <td>4</td></table>", "Item\tSum\nTea\t4"),
        ("<pre>a\n  b</pre>", "a\n  b"),
        ("Yes<blockquote>Well?<br>Ada</blockquote>Bo", "Yes\n\n> Well?\n> Ada\n\nBo"),
        ("a<a href='never closed", "a <never closed>"),
        ("a<script>never closed", "a"),
        pytest.param("<div>" * 200_000 + "deep", "deep", id="deep"),
    ],
)
def test_html(inbox, markup, text):
    assert inbox.text(part("text/html; charset=utf-8", markup.encode())) == text + "\n"


def test_every_name_of_html_4(inbox):
    blanks = {"nbsp", "ensp", "emsp", "thinsp", "shy"}
    markup = "".join(f"&{name};" for name in html.entities.name2codepoint if name not in blanks)
    assert inbox.text(part("text/html", markup.encode())) == html.unescape(markup) + "\n"


@pytest.mark.parametrize(("plain", "text"), [(b"Plain", "Plain"), (b" \n\xc2\xa0", "Rich\n")])
@pytest.mark.parametrize("order", [1, -1])
def test_plain_wins_unless_it_is_blank(inbox, plain, text, order):
    rich = multipart("mixed", part("text/html", b"<p>Rich"), attachment("a.pdf"))
    mail = inbox.parse(FROM + multipart("alternative", *[part("text/plain", plain), rich][::order]))
    assert mail["text"] == text
    assert [file["name"] for file in mail["attachments"]] == ["a.pdf"]


def test_parts_are_text_or_files(inbox):
    body = multipart(
        "mixed",
        part("text/plain; name=body.txt", b"Before"),
        part("image/png", b"png", "Content-Disposition: inline"),
        part("text/plain", b"After"),
        part('text/plain; name="=?utf-8?B?bm90ZXM=?= =?utf-8?B?LnR4dA==?="', b"Notes"),
        part("text/html", b"<p>Page", "Content-Disposition: attachment; filename=page.html"),
    )
    mail = inbox.parse(FROM + body)
    assert mail["text"] == "Before\n\nAfter"
    assert [(file["name"], file["type"]) for file in mail["attachments"]] == [
        ("attachment", "image/png"),
        ("notes.txt", "text/plain"),
        ("page.html", "text/html"),
    ]


def test_a_forwarded_mail_is_read_but_does_not_speak_for_the_sender(inbox):
    inner = b"From: bo@example.test\nSubject: Bill\nAuto-Submitted: auto-generated\n"
    inner += multipart("mixed", part("text/plain", b"Pay"), attachment("bill.pdf"))
    body = multipart("mixed", part("text/plain", b"See"), part("message/rfc822", inner))
    mail = inbox.parse(FROM + body)
    heading = "--- Forwarded message ---\nFrom: bo@example.test\nSubject: Bill\n"
    assert mail["text"] == f"See\n\n{heading}\nPay"
    assert (mail["from"], mail["automatic"]) == ("ada@example.test", False)
    assert [file["name"] for file in mail["attachments"]] == ["bill.pdf"]


@pytest.mark.parametrize(
    "body",
    [
        part("multipart/mixed", b"Text\n"),
        part("multipart/mixed; boundary=other", b"Text\n"),
        part("multipart/mixed; boundary=b", b"--b\n\nText\n"),
        part("", b"Text\n"),
        part("text", b"Text\n"),
    ],
)
def test_broken_structure_keeps_the_text(inbox, body):
    assert inbox.text(body).strip() == "Text"


def test_file_names_are_safe(inbox):
    names = [
        ("a.pdf", "a.pdf"),
        ("A.PDF", "A-2.PDF"),
        ("a-2.pdf", "a-2-3.pdf"),
        ("../../1.json", "1.json"),
        ("C:\\Users\\b.doc", "b.doc"),
        ("..", "attachment"),
        (".profile", "attachment.profile"),
        ("-rf $(x);\n.sh", "rf___x___.sh"),
        ("bill\u202efdp.exe", "bill_fdp.exe"),
        ("x" + "é" * 300 + ".pdf", "x" + "é" * 49 + ".pdf"),
        ("y." + "z" * 300, "y." + "z" * 98),
    ]
    parts = [attachment(name, name.encode()) for name, _ in names]
    files = inbox.parse(FROM + multipart("mixed", *parts))["attachments"]
    assert [file["name"] for file in files] == [safe for _, safe in names]
    for file, (name, _) in zip(files, names, strict=True):
        assert (inbox.out / file["path"]).read_bytes() == name.encode()
    assert len(list(inbox.out.rglob("*"))) == len(names) + 2

    inbox.parse(PLAIN)
    assert os.listdir(inbox.out) == ["1.json"]


@pytest.mark.parametrize("subtype", ["plain", "html"])
def test_long_text_is_cut_between_characters(inbox, subtype):
    kept = "a" * (256 * KIB - 1)
    mail = inbox.parse(FROM + part(f"text/{subtype}", f"{kept}\n".encode()))
    assert (mail["text"], mail["truncated"]) == (f"{kept}\n", False)
    mail = inbox.parse(FROM + part(f"text/{subtype}", f"{kept}é".encode()))
    assert (mail["text"], mail["truncated"]) == (kept, True)


@pytest.mark.parametrize(("count", "is_cut"), [(100, False), (101, True)])
def test_attachments_are_limited_in_number(inbox, count, is_cut):
    mail = inbox.parse(FROM + multipart("mixed", *[attachment("a.pdf")] * count))
    assert (len(mail["attachments"]), mail["truncated"]) == (100, is_cut)
    assert len(os.listdir(inbox.out / "1.files")) == 100


def test_attachments_are_limited_in_size(inbox):
    sizes = [25 * MIB - 1, 2, 1]
    parts = [attachment(f"{size}.pdf", bytes(size)) for size in sizes]
    mail = inbox.parse(FROM + multipart("mixed", *parts))
    assert [file["size"] for file in mail["attachments"]] == [25 * MIB - 1, 1]
    assert mail["truncated"]


IDS = [f"<{number}@example.test>" for number in range(600)]


@pytest.mark.parametrize(
    ("header", "key", "value"),
    [
        ("References: " + "\n ".join(IDS), "references", IDS[:1] + IDS[-49:]),
        ("To: " + ",\n ".join(IDS), "to", ", ".join(one[1:-1] for one in IDS[:500])),
        ("Subject: " + "a" * 3000, "subject", "a" * 2000),
        (f"Message-ID: <{'a' * 1000}@example.test>", "message_id", ""),
    ],
    ids=["references", "to", "subject", "id"],
)
def test_long_headers_are_cut(inbox, header, key, value):
    mail = inbox.parse(FROM + header.encode() + b"\n\nText\n")
    assert (mail[key], mail["truncated"]) == (value, True)


@pytest.mark.parametrize("depth", [60, 5000])
@pytest.mark.parametrize(
    "wrap",
    [lambda body: multipart("mixed", body), lambda body: part("message/rfc822", FROM + body)],
    ids=["multipart", "forwarded"],
)
def test_deep_nesting_is_cut(inbox, depth, wrap):
    body = part("text/plain", b"Bottom")
    for _ in range(depth):
        body = wrap(body)
    mail = inbox.parse(FROM + multipart("mixed", part("text/plain", b"Top"), body))
    assert mail["text"].startswith("Top") and "Bottom" not in mail["text"]
    assert mail["truncated"]


def test_groups_nested_past_the_stack_cost_one_mail(inbox):
    nested = FROM + b"To: " + b"a:" * 400_000 + b"\n\nText\n"
    results = inbox.parse_all({"1": PLAIN, "2": nested, "3": PLAIN})
    assert results["1"]["subject"] == results["3"]["subject"] == "Hello"
    # Whether GMime survives this depends on its version.
    assert "error" in results["2"] or results["2"]["to"] == ""


def test_bad_files_do_not_stop_the_others(inbox):
    with open(inbox.source / "huge", "wb") as huge:
        huge.truncate(50 * MIB + 1)
    (inbox.source / "folder").mkdir()
    (inbox.source / "link").symlink_to("good")
    os.mkfifo(inbox.source / "fifo")
    results = inbox.parse_all(
        {
            "good": PLAIN,
            "empty": b"",
            "noise": random.Random(1).randbytes(10_000),
            "prose": b"Dear Ada,\n\nFrom: me\n",
            "yaml": b"branch: main\n",
            "header": FROM + b"X: y\n" * (MIB // 4),
            "parts": FROM + multipart("mixed", *[b""] * 50_000),
            "caf\udce9": PLAIN,
            "n" * 250: PLAIN,
        }
    )
    assert results.pop("good")["subject"] == "Hello"
    assert "too long" in inbox.stderr
    causes = dict.fromkeys(["empty", "noise", "prose", "yaml"], "not a mail")
    causes |= dict.fromkeys(["folder", "link", "fifo"], "not a regular file")
    causes |= {"huge": "50 MiB", "header": "1 MiB", "parts": "50000", "caf\udce9": "not UTF-8"}
    assert results.keys() == causes.keys()
    for name, cause in causes.items():
        assert list(results[name]) == ["error"] and cause in results[name]["error"]


def limit_file_size(on_excess):
    def limit():
        signal.signal(signal.SIGXFSZ, on_excess)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4 * KIB, 4 * KIB))

    return limit


def test_a_mail_that_kills_the_worker_costs_only_itself(inbox):
    for number in range(6):
        body = attachment("a.pdf", bytes(number % 2 * 8 * KIB))
        (inbox.source / str(number)).write_bytes(FROM + body)
    done = run("mail", inbox.source, inbox.out, preexec_fn=limit_file_size(signal.SIG_DFL))
    assert done.returncode == 0
    for number in range(6):
        mail = json.loads((inbox.out / f"{number}.json").read_bytes())
        assert ("crashed" in mail.get("error", "")) == bool(number % 2)
        assert (inbox.out / f"{number}.files").exists() != bool(number % 2)


def test_a_failed_write_is_not_the_mails_fault(inbox):
    (inbox.source / "1").write_bytes(FROM + attachment("a.pdf", bytes(8 * KIB)))
    done = run("mail", inbox.source, inbox.out, preexec_fn=limit_file_size(signal.SIG_IGN))
    assert done.returncode == 1 and "cannot write 1.files/a.pdf" in done.stderr
    assert not (inbox.out / "1.json").exists()


def test_wrong_use(inbox):
    done = run("mail", inbox.source / "absent", inbox.out)
    assert done.returncode == 1 and "absent: No such file" in done.stderr
    done = run("mail", inbox.source)
    assert done.returncode == 2 and "usage" in done.stderr


def test_damaged_mail_never_crashes(inbox):
    rng = random.Random(1)
    markup = b"<style>a</style><!-- b --><a href='c&amp;'>&#233;<img alt=d></a><pre>e</pre>"
    versions = [part("text/plain; format=flowed", b"> a \n"), part("text/html", markup)]
    whole = b"To: A: =?utf-8?Q?B?= <b@example.test>;\nReferences: <1@a> <2@a>\n" + FROM
    whole += multipart("mixed", *versions, part("message/rfc822", PLAIN), attachment("a.pdf"))
    mails = {}
    for number in range(500):
        mail = bytearray(whole)
        for _ in range(rng.randint(1, 8)):
            at = rng.randrange(len(mail))
            mail[at : at + rng.randrange(9)] = rng.choices(b"\0\n\r <>&#\"'=:;@/-\xc3\xff", k=2)
        mails[str(number)] = mail
    results = inbox.parse_all(mails)
    assert results.keys() == mails.keys()
    for mail in results.values():
        assert "text" in mail or "not a mail" in mail["error"]
