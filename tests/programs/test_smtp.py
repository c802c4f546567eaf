"""Mail through reeve-send, against a stand-in server that makes faults on request."""

import base64
import random
import socket

import pytest

from support.office import item
from support.sender import connect, everything_written, flag, keep_secret, send, states
from support.smtp import DROP, Certificate, SmtpServer

PASSWORD = "p(a)%_1"
LOGIN = ("shop", PASSWORD)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return Certificate.make(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def server(office):
    with SmtpServer() as started:
        connect(office, kind="smtp", url=started.url)
        yield started


def log_in(office):
    return {"user": "shop", "password": keep_secret(office, "mail-password", PASSWORD)}


def assert_down(office, server, cause):
    flag(office, "a", "b")
    rows = send(office, status=1)
    assert states(rows) == {"a": "flagged", "b": "flagged"}
    assert cause in rows["a"]["reason"] and cause in rows["b"]["reason"]
    assert server.connections <= 1 and not server.messages


@pytest.mark.parametrize(("implicit_tls", "mechanism"), [(False, "PLAIN"), (True, "LOGIN")])
def test_tls_and_login(office, certificate, implicit_tls, mechanism):
    with SmtpServer(certificate, implicit_tls, LOGIN, mechanism) as server:
        connect(office, kind="smtp", url=server.url, ca=certificate.path, **log_in(office))
        flag(office, "a", "b")
        send(office)
    assert [(each.user, each.is_encrypted) for each in server.messages] == [("shop", True)] * 2
    assert server.connections == 1


@pytest.mark.parametrize("fault", ["unknown issuer", "other issuer", "other name"])
def test_a_bad_certificate_gets_nothing(office, certificate, tmp_path, fault):
    other = Certificate.make(tmp_path / "other", names="DNS:other.example.test")
    served = other if fault == "other name" else certificate
    trust = {} if fault == "unknown issuer" else {"ca": other.path}
    with SmtpServer(served, implicit_tls=not trust) as server:
        connect(office, kind="smtp", url=server.url, **trust)
        assert_down(office, server, "certificate")


def test_a_server_without_starttls_gets_nothing(office, certificate):
    with SmtpServer(login=LOGIN) as server:
        connect(office, kind="smtp", url=server.url, ca=certificate.path, **log_in(office))
        assert_down(office, server, "TLS is required")


def test_a_login_that_is_not_offered(office, server):
    connect(office, kind="smtp", url=server.url, **log_in(office))
    assert_down(office, server, "offers no login")


def test_a_missing_secret(office, server):
    connect(office, kind="smtp", url=server.url, user="shop", password="absent")
    assert_down(office, server, "reeve secret set absent")


def test_a_refusal_in_the_greeting(office, server):
    server.greeting = "554 go away"
    assert_down(office, server, "554 go away")


@pytest.mark.parametrize("mechanism", ["PLAIN", "LOGIN"])
def test_a_password_that_the_server_repeats_is_masked(office, mechanism):
    with SmtpServer(login=("shop", "another"), mechanism=mechanism) as server:
        connect(office, kind="smtp", url=server.url, **log_in(office))
        assert_down(office, server, "535 5.7.8 bad login")
        commands = ("send", "outbox", "tick", "status", "doctor")
        runs = [office.reeve(command, status=None) for command in commands]
    seen = "".join(run.stdout + run.stderr for run in runs).encode() + everything_written(office)
    plain = PASSWORD.encode()
    for spelling in (plain, base64.b64encode(plain), base64.b64encode(b"\0shop\0" + plain)):
        assert spelling not in seen


def test_a_refused_connection_is_tried_again(office):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        connect(office, kind="smtp", url=f"smtp://127.0.0.1:{port}")
        flag(office, "a")
        assert states(send(office, status=1)) == {"a": "flagged"}
    with SmtpServer(port=port) as server:
        assert states(send(office)) == {"a": "sent"}
    assert len(server.messages) == 1


@pytest.mark.parametrize(
    ("step", "reply", "first", "second"),
    [
        ("rcpt", "550 no such user", "failed", "sent"),
        ("data", "554 no thanks", "failed", "sent"),
        ("dot", "554-looks like\r\n554 spam", "failed", "sent"),
        ("mail", "552 too large", "failed", "sent"),
        ("mail", "451 later", "flagged", "sent"),
        ("rcpt", "450 greylisted", "flagged", "sent"),
        ("dot", "452 disk full", "flagged", "sent"),
        ("mail", "553 not your address", "flagged", "flagged"),
        ("rcpt", "530 log in first", "flagged", "flagged"),
        ("data", DROP, "flagged", "flagged"),
        ("dot", DROP, "unknown", "sent"),
        ("dot", "354 what", "unknown", "sent"),
    ],
)
def test_outcomes(office, server, step, reply, first, second):
    server.script(**{step: reply})
    flag(office, "a", "b")
    rows = send(office, status=1)
    assert states(rows) == {"a": first, "b": second}
    assert reply == DROP or reply.splitlines()[-1] in rows["a"]["reason"]
    send(office, status=None)
    arrived = sorted(message.text for message in server.messages)
    assert arrived == (["b\n"] if first == "failed" else ["a\n", "b\n"])


@pytest.mark.parametrize(
    "scripts",
    [[{"after": DROP}], [{"after": "421 idle"}], [{}, {"mail": "452 too many mails"}]],
    ids=["dropped", "421", "limit"],
)
def test_a_connection_that_the_server_ends_is_made_anew(office, server, scripts):
    server.scripts.extend(scripts)
    flag(office, "a", "b", "c")
    send(office)
    assert [message.text for message in server.messages] == ["a\n", "b\n", "c\n"]
    assert server.connections == 2


def test_a_drop_on_a_used_connection_repeats_nothing(office, server):
    server.script()
    server.script(dot=DROP)
    flag(office, "a", "b", "c")
    assert states(send(office, status=1)) == {"a": "sent", "b": "unknown", "c": "sent"}
    assert [message.text for message in server.messages] == ["a\n", "b\n", "c\n"]


def test_recipients_go_together_or_not_at_all(office, server):
    replies = iter([None, "450 later"])
    server.script(rcpt=lambda: next(replies, None))
    flag(office, "a", cc="Zoë <copy@example.test>", bcc="blind@example.test")
    assert "copy@example.test" in send(office, status=1)["a"]["reason"]
    assert not server.messages
    send(office)
    [message] = server.messages
    assert message.sender == "shop@example.test"
    assert message.recipients == [f"{name}@example.test" for name in ("client", "copy", "blind")]
    assert message.mail["Cc"] == "Zoë <copy@example.test>"
    assert b"blind" not in message.raw


def test_the_message_id_is_the_same_on_each_try(office, server):
    server.script(dot=DROP)
    flag(office, "a")
    send(office, status=1)
    office.reeve("outbox", "retry", "a")
    flag(office, "b")
    send(office)
    first, again, other = (message.mail["Message-ID"] for message in server.messages)
    assert first == again != other


def test_awkward_texts_arrive_whole(office, server):
    texts = [
        "one\rtwo\n",
        "x" * 2000 + "\n",
        "before\n.\nafter\n..\n.\n",
        ".\n",
        "a\r.\rMAIL FROM:<other@example.test>\n",
        "From here\n---\nBcc: other@example.test\n",
        "Iaşi =41 日本語 \t\nend \n",
        "no line end",
        # Dots on both sides of every boundary of libcurl's buffer.
        ".\n" * 100_000,
        "a.\n" + ".\n" * 100_000,
    ]
    for number, text in enumerate(texts):
        header = item("", key=str(number)).removesuffix("\n")
        office.write({f"outbox/{number}.txt": (header + text).encode()})
    office.commit({})
    send(office)
    for message, text in zip(server.messages, texts, strict=True):
        assert message.text == text.replace("\r", "\n")
        assert message.recipients == ["client@example.test"]
        assert message.raw.isascii() and max(map(len, message.raw.split(b"\r\n"))) <= 998
        assert message.mail["Date"].datetime and message.mail["Message-ID"]


def attachments(message):
    parts = message.mail.iter_attachments()
    return {part.get_filename(): part.get_payload(decode=True) for part in parts}


def test_attachments_keep_every_byte(office, server):
    files = {"114 é.pdf": random.Random(1).randbytes(200_000), "a.csv": b"a\r\nb\n", "nil": b""}
    office.write({f"files/{name}": content for name, content in files.items()})
    flag(office, "a", attach=", ".join(f"files/{name}" for name in files))
    send(office)
    assert attachments(server.messages[0]) == files
    assert server.messages[0].text == "a\n"
    assert b"filename*=UTF-8''114%20%C3%A9.pdf" in server.messages[0].raw


def test_an_attachment_is_the_one_that_was_approved(office, server):
    office.commit({"price.txt": "10\n"})
    flag(office, "pinned", attach=f"price.txt@{office.git('rev-parse', 'HEAD:price.txt')}")
    flag(office, "loose", attach="price.txt")
    flag(office, "lost", attach=f"price.txt@{'1' * 40}")
    office.commit({"price.txt": "99\n"})
    rows = send(office, status=1)
    assert states(rows) == {"pinned": "sent", "loose": "held", "lost": "failed"}
    assert "changed after the item was flagged" in rows["loose"]["reason"]
    assert [attachments(message) for message in server.messages] == [{"price.txt": b"10\n"}]


def test_attachments_past_the_limit_fail(office, server):
    office.write({"half": bytes(10 * 2**20), "more": bytes(10 * 2**20 + 1)})
    flag(office, "a", attach="half, more")
    row = send(office, status=1)["a"]
    assert row["state"] == "failed" and "20 MiB" in row["reason"]
    assert server.connections == 0
