"""Mail from an mbox and from IMAP, and what all sources share under `each:`."""

import base64
import email.utils
import fcntl
import json
import mailbox
import os
import random
import time

import pytest

from support import free_port, wait_for
from support.clocked import DAILY, clocked_office, moment
from support.imap import HANG_UP, PASSWORD, SILENCE, USER, ImapServer
from support.model import Model

DAY = 86400
NOW = moment("06:00").timestamp()
# Reports each subject, and fails or hangs on some while /desk/broken exists.
READER = r"""
subjects=$(sed -n 's/.*"subject": *"\([^"]*\)".*/\1/p' /in/inbox/*.json | sort)
[ ! -e broken ] || case $subjects in poison*) exit 1 ;; slow*) sleep 600 ;; esac
echo $subjects
[ ! -e /in/inbox/truncated ] || cat /in/inbox/truncated
"""


@pytest.fixture
def office(tmp_path):
    with clocked_office(tmp_path) as made:
        yield made


@pytest.fixture
def imap(office):
    with ImapServer() as server:
        office.reeve("secret", "set", "mail-password", input=PASSWORD)
        connect(office, server)
        yield server


@pytest.fixture
def mbox(office):
    declare(office, kind="mbox", path="~/mbox")
    (office.home / "mbox").touch()
    return office.home / "mbox"


def declare(office, **keys):
    keys = {key: value for key, value in keys.items() if value is not None}
    office.commit({"policies/sources.yaml": f"inbox: {json.dumps(keys)}\n"})


def connect(office, server, **keys):
    usual = {"kind": "imap", "url": server.url, "user": USER, "password": "mail-password"}
    declare(office, **usual | keys)


def hire(office, script=READER, **keys):
    office.write({"broken": ""})
    office.hire("reader", script, **{"tier": "read", "each": "inbox", "reads": ["broken*"]} | keys)


def mail(subject, text="Hello.\n", header=None):
    header = f"Message-ID: <{subject}@example.test>\n" if header is None else header
    return f"From: bo@example.test\nSubject: {subject}\n{header}\n{text}"


def boxed(text, arrived=NOW):
    return f"From bo@example.test {time.asctime(time.gmtime(arrived))}\n{text}\n"


def append(path, text):
    with open(path, "a", newline="") as file:
        file.write(text)
    os.utime(path, (NOW, NOW))


def reports(office, runs):
    good = [run for run in runs if run["outcome"] == "ok"]
    return [office.json("log", run["id"])["report"].strip() for run in good]


def read(office, outcome="ok"):
    runs = office.run("reader", outcome=outcome)["runs"]
    return reports(office, runs)


def done(office):
    return reports(office, office.runs("reader"))


def blind(office):
    return office.run("reader", outcome="blind")["cause"]


def texts(office):
    return [json.loads(report)["text"] for report in read(office)]


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ({"password": None}, "one of password: and token_command:"),
        ({"token_command": ["true"]}, "one of password: and token_command:"),
        ({"password": None, "token_command": "oama access"}, "takes a list"),
        ({"url": "imaps://localhost/INBOX"}, "name the folder in folder:"),
        ({"url": "imaps://desk:word@localhost"}, "holds a login"),
        ({"folder": "A\r\nB"}, "one line"),
        ({"foldr": "A"}, 'did you mean "folder"'),
    ],
)
def test_check_refuses_a_wrong_imap_source(office, imap, keys, phrase):
    connect(office, imap, **keys)
    said = office.reeve("check", status=1)
    assert phrase in said.stdout + said.stderr


def test_check_refuses_what_could_do_nothing(office):
    sources = """\
        inbox: {kind: maildir, path: ~/inbox, poll: 1m}
        rows: {kind: csv, path: ~/rows.csv}
        site: {kind: git, url: "https://git.example.test/ada/site.git"}
    """
    office.write({"policies/sources.yaml": sources})
    office.hire("one", "true", each="site")
    office.hire("two", "true", each="rows", reads=["clients/{from}/**"])
    said = office.reeve("check", status=1)
    for phrase in ("never polled", "site is a repository", "needs a mail to fill it in"):
        assert phrase in said.stdout + said.stderr


def test_imap_downloads_each_mail_once_and_only_reads(office, imap):
    hire(office)
    imap.receive(mail("old"), NOW - 30 * DAY)
    imap.receive(mail("one", "x UID 99 {5}\n* BYE\nr4 OK\n"), NOW - 6 * DAY)
    imap.receive(mail("binned"), NOW)
    imap.receive(mail("two"), NOW)
    imap.mails[12].is_deleted = True
    result = office.run("reader")
    assert "first look: 1. It starts from 2027-02-22 06:00 UTC" in result["report"]
    assert done(office) == ["one", "two"] and imap.downloads() == [11, 13]
    verbs = {" ".join(each.split()[: 1 + each.startswith("UID")]) for each in imap.commands}
    assert verbs - {"LOGOUT"} == {
        "CAPABILITY",
        "AUTHENTICATE",
        "EXAMINE",
        "UID SEARCH",
        "UID FETCH",
    }
    imap.commands.clear()
    assert read(office, "nothing") == []
    assert not [each for each in imap.commands if "FETCH" in each]


def test_a_new_uidvalidity_answers_nothing_twice(office, imap):
    hire(office)
    old = f"Date: {email.utils.formatdate(NOW - 400 * DAY)}\n"
    imap.receive(mail("old", header=old), NOW - 400 * DAY)
    imap.receive(mail("one"), NOW)
    imap.receive(mail("form", "From Bo.\n", header=""), NOW)
    imap.receive(mail("form", "From Cy.\n", header=""), NOW)
    assert read(office) == ["one", "form", "form"]
    imap.mails[10].arrived = NOW
    imap.renumber()
    imap.receive(mail("two"), NOW)
    assert read(office) == ["two"]


def test_a_new_uidvalidity_during_a_job_gives_no_mail_another_s_text(office, imap):
    hire(office)
    imap.receive(mail("one"), NOW)
    imap.receive(mail("two"), NOW)
    examined = []

    def renumber_before_the_download(command):
        examined.extend([command] * command.startswith("EXAMINE"))
        if command.startswith("EXAMINE") and len(examined) == 2:
            imap.renumber()

    imap.fault = renumber_before_the_download
    assert "numbered its mail anew" in blind(office)
    assert imap.downloads() == [] and sorted(read(office)) == ["one", "two"]


@pytest.mark.parametrize(
    ("at", "fault", "phrase"),
    [
        ("EXAMINE", SILENCE, "said nothing for 2 s"),
        ("BODY.PEEK[]", SILENCE, "said nothing for 2 s"),
        ("AUTHENTICATE", SILENCE, "cannot log in"),
        ("AUTHENTICATE", "NO wrong", "check the user"),
        ("EXAMINE", "NO no such folder", "cannot open the folder INBOX"),
        ("EXAMINE", "OK", "no UIDVALIDITY"),
        ("SEARCH", "NO busy", "the server said: NO busy"),
        ("SEARCH", "OK", "its search finds none"),
        ("HEADER", HANG_UP, "closed the connection"),
        ("BODY.PEEK[]", (b"* 1 FETCH (BODY[] {9999999999}\r\n", "OK"), "longer than the limit"),
    ],
)
def test_a_failing_server_is_blind_and_loses_no_mail(office, imap, at, fault, phrase):
    connect(office, imap, timeout="2s" if fault is SILENCE else None)
    hire(office)
    imap.receive(mail("one"), NOW)
    imap.fault = lambda _: fault if any(at in each for each in imap.commands) else None
    assert phrase in blind(office)
    imap.fault = lambda _: None
    connect(office, imap)
    assert read(office) == ["one"]


@pytest.mark.parametrize("part", ["BODY.PEEK[]", "HEADER"])
def test_only_the_uid_that_failed_is_tried_again(office, imap, part):
    hire(office)
    for subject in ("ten", "eleven", "twelve"):
        imap.receive(mail(subject), NOW)
    imap.fault = lambda c: "NO broken" if part in c and "11" in c.split()[2] else None
    assert read(office, "blind") == ["ten", "twelve"]
    imap.fault = lambda _: None
    imap.commands.clear()
    assert read(office) == ["eleven"] and imap.downloads() == [11]
    assert office.alarms() == []


def test_a_mail_that_is_withheld_or_too_large_blocks_no_other(office, imap):
    hire(office)
    imap.receive(mail("withheld"), NOW)
    imap.receive(mail("huge", "x" * (51 << 20)), NOW)
    imap.receive(mail("one"), NOW)
    imap.fault = lambda command: "OK" if "10 (UID BODY.PEEK[]" in command else None
    withheld, huge, _ = office.run("reader", outcome="failed")["runs"]
    assert "sent nothing for it" in withheld["cause"] and "50 MiB" in huge["cause"]
    assert done(office) == ["one"] and imap.downloads() == [10, 12]


def test_mail_deleted_from_the_server_during_a_job_is_no_failure(office, imap):
    hire(office)
    imap.receive(mail("one"), NOW)
    imap.receive(mail("two"), NOW)
    second = imap.mails[11]
    imap.fault = lambda c: None if "10 (UID BODY" not in c or imap.mails.pop(11) else None
    assert read(office) == ["one"]
    imap.fault = lambda _: None
    imap.mails[12] = second
    assert read(office) == ["two"]


def test_no_secret_reaches_a_log_git_or_an_argument(office, imap):
    hire(office)
    imap.fault = lambda c: f"NO {PASSWORD} or p%28a%29%25_1" if "EXAMINE" in c else None
    trace = office.home / "trace"
    office.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    strace = ("strace", "-f", "-s", "9999", "-e", "execve", "-v", "-o", trace)
    said = office.call(*strace, "reeve", "run", "reader", status=1)
    assert "NO [secret] or [secret]" in said.stderr and "reeve-fetch" in trace.read_text()
    office.tick(status=1)
    kept = [path.read_bytes() for path in office.state.rglob("*") if path.is_file()]
    shown = said.stderr + trace.read_text() + office.git("log", "--all", "-p") + office.told()[0]
    assert not [text for text in [*kept, shown.encode()] if b"p(a)" in text or b"p%28a" in text]


def test_a_token_comes_from_a_command(office, imap):
    token = office.home / "token"
    connect(office, imap, password=None, token_command=["sh", "-c", "cat token; test -e fresh"])
    hire(office)
    imap.receive(mail("one"), NOW)
    token.write_text(PASSWORD + "\n")
    cause = blind(office)
    assert "token_command failed" in cause and PASSWORD not in cause
    assert "sh -c cat token" in office.reeve("explain", "reader").stdout
    (office.home / "fresh").touch()
    assert read(office) == ["one"]
    assert any(each.startswith("AUTHENTICATE XOAUTH2") for each in imap.commands)


def test_with_a_ca_no_password_is_sent_without_tls(office, imap):
    connect(office, imap, ca="/etc/ssl/certs/ca-certificates.crt")
    hire(office)
    assert "TLS is required" in blind(office)
    assert not [each for each in imap.commands if each.startswith(("AUTH", "LOGIN"))]


def test_a_whole_imap_source_is_capped_and_says_so(office, imap):
    script = "ls /in/inbox | grep -c json; cat /in/inbox/truncated; ! grep -rq '\"m2\"' /in/inbox"
    office.hire("reader", script, tier="read", sources=["inbox"])
    for number in range(503):
        imap.receive(mail(f"m{number}"), NOW - 400 * DAY + number)
    assert read(office) == ["500\ntruncated: only the newest 500 of 503 messages are here"]
    connect(office, imap, max_age="30d")
    assert "max_age" in blind(office)
    connect(office, imap, min_items=504)
    assert "503 messages, fewer than" in blind(office)


def test_doctor_tries_each_source_but_only_on_the_host(office, imap):
    def findings(*words):
        found = json.loads(office.reeve(*words, "doctor", "--json", status=None).stdout)
        return [(f["check"], f["result"]) for f in found if f["check"] in ("source", "secret")]

    assert findings() == [("secret", "ok"), ("source", "ok")]
    imap.commands.clear()
    office.git("clone", "-q", office.path, office.home / "clone")
    assert findings("-C", office.home / "clone") == [("secret", "ok")] and not imap.commands
    connect(office, imap, password="other", url=f"imap://127.0.0.1:{free_port()}")
    assert findings() == [("secret", "fail"), ("source", "fail")]


def test_an_empty_poll_leaves_no_trace_and_looking_asks_no_server(office, imap):
    hire(office)
    office.tick()
    office.at("06:01").tick()
    refs = office.git("for-each-ref")
    imap.commands.clear()
    for clock in ("06:02:30", "06:02:50", "06:03", "06:04"):
        office.at(clock).tick()
    assert sum(each.startswith("EXAMINE") for each in imap.commands) == 3
    assert office.outcomes("reader") == ["nothing"] and office.git("for-each-ref") == refs
    imap.receive(mail("one"), NOW)
    imap.commands.clear()
    assert office.at("06:05").health("reader") == "ok" and not imap.commands
    office.tick()
    assert done(office) == ["one"]
    assert ("reader", "waiting") in office.at("07:00").alarms()
    office.tick()
    assert office.news() == []


def test_a_poll_that_fails_alarms_and_one_that_works_clears_it(office, imap):
    hire(office)
    office.tick()
    imap.fault = lambda _: HANG_UP
    office.at("06:01").tick(status=1)
    office.hear("reader", "blind")
    imap.fault = lambda _: None
    office.at("06:03").tick()
    assert office.outcomes("reader") == ["nothing", "blind", "nothing"] and not office.alarms()


def test_the_daemon_polls(office, imap):
    connect(office, imap, poll="1s")
    hire(office)
    office.flow_from("06:00")
    office.start("reeve", "daemon")
    wait_for(lambda: office.outcomes("reader") == ["nothing"], "the first poll")
    imap.receive(mail("one"), NOW)
    wait_for(lambda: done(office) == ["one"], "a later poll")


def test_a_mail_that_always_fails_is_set_aside_until_a_person_asks(office, mbox):
    hire(office)
    append(mbox, boxed(mail("poison")) + boxed(mail("one")))
    for day in range(10):
        office.at("06:00", day).tick(status=1)
    assert office.outcomes("reader").count("failed") == 8 and done(office) == ["one"]
    assert office.alarms() == [("reader", "aside")]
    assert "set aside 1 mail" in office.told()[-1] and "reeve run reader" in office.told()[-1]
    office.commit({"broken": None})
    assert read(office) == ["poison"] and office.alarms() == []


def test_a_mail_that_times_out_blocks_no_other(office, mbox):
    hire(office, schedule=DAILY, timeout="1s")
    append(mbox, boxed(mail("slow")) + boxed(mail("one")))
    office.tick()
    office.at("07:00").tick(status=1)
    hire(office, schedule=DAILY)
    for clock in ("07:02", "07:04", "08:00"):
        office.at(clock).tick(status=1)
    assert office.outcomes("reader") == ["timeout", "ok"] and done(office) == ["one"]


def test_cached_data_expires_also_for_what_was_removed(office, imap):
    hire(office)
    imap.receive(mail("one"), NOW)
    read(office)
    work = office.state / "work/reader"
    assert not [p for p in work.rglob("*") if p.is_file() and b"Hello" in p.read_bytes()]
    (work / "cache/removed").mkdir()
    read(office, "nothing")
    assert os.listdir(work / "cache") == ["inbox"]
    (work / "spool").mkdir()
    office.commit({"agents/reader.md": None, "agents/reader/run.sh": None})
    office.reeve("retire", "reader")
    office.at("06:00", 1).tick()
    assert (work / "cache/inbox/index.json").exists() and not (work / "spool").exists()
    office.at("06:00", 31).tick()
    assert not (work / "cache").exists()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(("format", "deeper"), [("mboxrd", ">From b"), ("mboxo", ">>From b")])
def test_an_mbox_gives_each_mail_as_it_was_written(office, mbox, end, format, deeper):
    declare(office, kind="mbox", path="~/mbox", format=format)
    hire(office, "cat /in/inbox/*.json")
    first = mail("one", f">From a\n>>From b\n\nFrom here on\n{'x' * 65536}From a 1 Jan 2027 1:00\n")
    coded = "Content-Type: text/plain; charset=ISO-8859-2\n"
    coded += "Content-Transfer-Encoding: quoted-printable\n"
    append(mbox, (boxed(first) + boxed(mail("two", "Ia=BAi\n", coded))).replace("\n", end))
    assert [text.replace("x", "").strip() for text in texts(office)] == [
        f"From a\n{deeper}\n\nFrom here on\nFrom a 1 Jan 2027 1:00",
        "Iaşi",
    ]


def test_rewriting_an_mbox_makes_no_mail_new(office, mbox):
    hire(office)
    forms = [mail("form", f">From {name}.\n", "") for name in ("Bo", "Cy")]
    append(mbox, "".join(map(boxed, [mail("one"), mail("two"), *forms, mail("two")])))
    before = mbox.read_bytes()
    assert read(office) == ["one", "two", "form", "form"] and mbox.read_bytes() == before
    box = mailbox.mbox(mbox)
    box.remove(0)
    for key, message in box.items():
        message.set_flags("ROA")
        box[key] = message
    box.close()
    append(mbox, boxed(mail("three")))
    assert read(office) == ["three"]


def test_an_mbox_that_is_rewritten_during_a_job_is_followed(office, mbox):
    held = "touch /scratch/in; until [ -e /scratch/go ]; do sleep 0.02; done\n"
    hire(office, held + READER, scratch="keep")
    append(mbox, "".join(boxed(mail(subject)) for subject in ("one", "two", "three")))
    job = office.start("reeve", "run", "reader")
    office.wait_until_running("reader")
    mbox.write_text(boxed("Status: RO\n" + mail("three")))
    office.release("reader")
    assert job.wait() == 0 and done(office) == ["one", "three"]


def test_a_mail_that_is_being_appended_waits(office, mbox):
    hire(office, "cat /in/inbox/*.json")
    whole = boxed(mail("two", "First.\n\nSecond.\n"))
    middle = whole.index("Second")
    append(mbox, boxed(mail("one")) + whole[: middle - 4])
    assert [text.strip() for text in texts(office)] == ["Hello."]
    append(mbox, whole[middle - 4 : middle])
    with open(mbox, "a") as writer:
        fcntl.lockf(writer, fcntl.LOCK_EX)
        assert read(office, "nothing") == []
    mbox.with_suffix(".lock").touch()
    assert read(office, "nothing") == []
    append(mbox, whole[middle:-1])
    office.at("06:03")
    assert [text.strip() for text in texts(office)] == ["First.\n\nSecond."]


def test_mboxes_as_mail_programs_write_them(office, mbox):
    hire(office)
    long_ago = email.utils.formatdate(NOW - 90 * DAY)
    parts = [
        boxed("X-IMAP: 1 2\n" + mail("internal")),
        boxed(mail("old"), NOW - 8 * DAY),
        boxed(f"Received: by example.test;\n {long_ago}\n" + mail("copied")),
        f"From \nDate: {long_ago}\n{mail('bare-old')}\n",
        f"From - Mon Mar 01 05:00:00 2027\nX-Mozilla-Status: 0009\n{mail('binned')}\n",
        f"From 1@xxx Mon Mar 01 06:00:00 +0200 2027\n{mail('takeout')}\n",
        f"From \nDate: Mon, 1 Mar 2027 00:30 -0500\n{mail('bare')}\n",
    ]
    append(mbox, "".join(parts))
    assert "first look: 3" in office.run("reader")["report"]
    assert done(office) == ["takeout", "bare"]


def test_what_is_no_mbox_or_is_too_large_is_blind(office, mbox):
    hire(office)
    assert read(office, "nothing") == []
    mbox.write_text(mail("one"))
    assert "not an mbox" in blind(office)
    mbox.write_text("From a 1 Mar 2027 06:00 +0000\nTo: b\n\n" * 200_001)
    assert "limit of 200000 messages" in blind(office)
    os.truncate(mbox, 3 << 30)
    assert "limit of 2 GiB" in blind(office)
    mbox.unlink()
    assert "No such file" in blind(office)
    os.mkfifo(mbox)
    assert "not a file" in blind(office)


def test_a_damaged_mbox_never_crashes(office, mbox):
    rng = random.Random(1)
    whole = boxed("Received: a; Mon, 1 Mar 2027 05:00:00 -0100\n" + mail("one", ">From a\n", ""))
    pieces = [whole]
    for _ in range(3000):
        piece = list(whole)
        for _ in range(4):
            piece[rng.randrange(len(piece))] = rng.choice(["", "\0", "\n", "\r", "9", ":", "-"])
        pieces.append("".join(piece))
    append(mbox, "".join(pieces))
    office.hire("reader", "ls /in/inbox | grep -c json", tier="read", sources=["inbox"])
    assert read(office) == ["500"]


def test_each_row_runs_once(office):
    def rows(text, outcome="ok"):
        (office.home / "rows.csv").write_text(text)
        return [row for report in read(office, outcome) for row in json.loads(report)]

    declare(office, kind="csv", path="~/rows.csv")
    hire(office, "cat /in/inbox/items.json")
    assert rows("n,due\n1,5\n2,6\n1,5\n") == [{"n": "1", "due": "5"}, {"n": "2", "due": "6"}]
    assert rows("due,n,note\n7,2,\n5,1,\n") == [{"n": "2", "due": "7", "note": ""}]
    declare(office, kind="csv", path="~/rows.csv", id="n")
    assert len(rows("n,due\n1,5\n")) == 1
    assert rows("n,due\n1,9\n3,1\n") == [{"n": "3", "due": "1"}]
    rows("n,due\n4,1\n4,2\n", "blind")
    assert "same n" in blind(office)
    rows("number,due\n5,1\n", "blind")
    assert "column" in blind(office)


def test_the_built_in_loop_takes_a_row(office):
    (office.home / "rows.csv").write_text("job,due\nboiler,5\ntaps,6\n")
    declare(office, kind="csv", path="~/rows.csv")
    with Model(then="Noted.") as model:
        entry = {"api": "openai", "url": model.url, "model": "sample"}
        office.commit(
            {
                "policies/models.yaml": f"default: {json.dumps(entry)}\n",
                "agents/reader.md": "---\ntier: read\neach: inbox\n---\nNote the job.\n",
            }
        )
        office.tick()
        asked = [str(request) for request in model.requests]
    assert [("boiler" in text, "taps" in text) for text in asked] == [(True, False), (False, True)]
    assert done(office) == ["Noted.", "Noted."]


def test_mail_in_the_charsets_that_mailers_really_send(office, mbox):
    samples = [
        ("ks_c_5601-1987", "cp949", "똠방 안녕"),
        ("EUC-KR", "cp949", "똠방"),
        ("gb2312", "gbk", "镕 你好"),
        ("big5", "cp950", "你好 €"),
        ("Shift_JIS", "cp932", "①髙 a\\b"),
        ("x-sjis", "cp932", "こんにちは"),
        ("windows-31j", "cp932", "①"),
        ("iso-2022-jp", "iso2022_jp", "こんにちは"),
        ("unicode-1-1-utf-7", "utf-7", "é日本"),
        ("tis-620", "cp874", "สวัสดี…"),
        ("iso-8859-9", "cp1254", "“ğ”"),
        ("iso-8859-1", "cp1252", "5 €"),
        ("iso-8859-8-i", "iso8859_8", "שלום"),
        ("koi8-r", "koi8_r", "Привет"),
    ]
    for label, codec, text in samples:
        coded = base64.b64encode(text.encode(codec)).decode()
        header = f"Content-Type: text/plain; charset={label}\nContent-Transfer-Encoding: base64\n"
        append(mbox, boxed(mail(f"=?{label}?B?{coded}?=", coded + "\n", header)))
    office.hire("reader", "cat /in/inbox/*.json", tier="read", sources=["inbox"])
    mails = map(json.loads, read(office)[0].splitlines())
    assert sorted((each["subject"], each["text"].strip()) for each in mails) == sorted(
        (text, text) for _, _, text in samples
    )
