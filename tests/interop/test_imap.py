"""The imap source against the real Dovecot."""

import json
import time

import pytest

from support.dovecot import LOGIN, dovecot
from support.smtp import Certificate

SUBJECTS = r"""sed -n 's/.*"subject": *"\([^"]*\)".*/\1/p' /in/inbox/*.json"""


@pytest.fixture
def certificate(tmp_path):
    return Certificate.make(tmp_path / "tls")


@pytest.fixture
def server(tmp_path, certificate):
    with dovecot(tmp_path / "dovecot", certificate) as running:
        yield running


@pytest.fixture
def connect(office, server, certificate):
    def declare(**keys):
        usual = {"kind": "imap", "url": server.url, "user": LOGIN[0], "password": "imap"}
        keys = {k: v for k, v in (usual | {"ca": str(certificate.path)} | keys).items() if v}
        office.commit({"policies/sources.yaml": f"inbox: {json.dumps(keys, ensure_ascii=False)}\n"})

    office.reeve("secret", "set", "imap", input=LOGIN[1])
    declare()
    office.hire("reader", SUBJECTS, tier="read", each="inbox")
    return declare


def mail(subject, text="Hello.\n"):
    return (
        f"From: bo@example.test\nSubject: {subject}\nMessage-ID: <{subject}@example.test>\n\n{text}"
    )


def read(office, outcome="ok"):
    runs = office.run("reader", outcome=outcome)["runs"]
    good = [run for run in runs if run["outcome"] == "ok"]
    return [office.json("log", run["id"])["report"].strip() for run in good]


def test_each_way_in_reads_mail_and_marks_none(office, server, connect):
    assert read(office, "nothing") == []
    ways = {
        "tls": {},
        "starttls": {"url": f"imap://127.0.0.1:{server.port}"},
        "plain": {"url": f"imap://127.0.0.1:{server.port}", "ca": None},
        "token": {"password": None, "token_command": ["printf", "%s", LOGIN[1]]},
    }
    for name, keys in ways.items():
        connect(**keys)
        server.receive(mail(name, "A long line of text.\n" * 100_000))
        assert read(office) == [name]
    assert server.flags() == [{"\\Recent"}] * len(ways)


def test_a_wrong_certificate_folder_or_password_is_blind(office, connect):
    def cause(**keys):
        connect(**keys)
        return office.run("reader", outcome="blind")["cause"]

    assert "certificate" in cause(ca=None)
    assert "cannot open the folder Absent" in cause(folder="Absent")
    office.reeve("secret", "set", "imap", input="wrong")
    assert "check the user" in cause()


def test_a_folder_may_have_any_name(office, server, connect):
    quoted = r'"Re&AOc-us &- \"&ZeVnLIqe-\""'
    with server.client() as imap:
        assert imap.create(quoted)[0] == "OK"
    server.receive(mail("one"), folder=quoted)
    connect(folder='Reçus & "日本語"')
    assert read(office) == ["one"]


def test_a_rebuilt_mailbox_answers_nothing_twice(office, server, connect):
    def validity():
        with server.client() as imap:
            return imap.status("INBOX", "(UIDVALIDITY)")[1]

    server.receive(mail("old"), time.time() - 30 * 86400)
    for text in (mail("one"), mail("two"), "From: bo@example.test\nSubject: form\n\nHello.\n"):
        server.receive(text)
    assert read(office) == ["one", "two", "form"]
    before = validity()
    with server.client() as imap:
        imap.select()
        imap.store("2", "+FLAGS", "\\Deleted")
        imap.expunge()
    for path in [*server.maildir.glob("dovecot-uidlist"), *server.maildir.glob("dovecot*index*")]:
        path.unlink()
    server.receive(mail("three"))
    assert validity() != before
    assert read(office) == ["three"]


def test_a_large_mailbox_starts_from_a_recent_date(office, server, connect):
    server.fill((mail(number).encode() for number in range(50_000)), time.time() - 30 * 86400)
    server.receive(mail("new"))
    result = office.run("reader")
    assert "first look: 50000. It starts from" in result["report"]
    assert result["report"].splitlines()[1:] == ["new"]
    office.hire("reader", "cat /in/inbox/truncated", tier="read", sources=["inbox"])
    assert read(office) == ["truncated: only the newest 500 of 50001 messages are here"]
