"""reeve-send against the real Mailpit and the real ntfy."""

import json
import random

import pytest

from support.mailpit import mailpit
from support.model import Call, Model, Say
from support.ntfy import TOKEN, ntfy
from support.office import item
from support.sender import (
    answer_a_question,
    connect,
    flag,
    hire_replier,
    keep_secret,
    send,
    states,
)
from support.smtp import Certificate

LOGIN = ("shop", "p(a)%_1")


@pytest.fixture
def server(office, tmp_path):
    with mailpit(tmp_path / "mailpit") as started:
        connect(office, kind="smtp", url=started.url)
        yield started


def test_the_whole_road_from_the_inbox_to_mailpit(office, server):
    with Model([Say(calls=[Call("draft_message", {"text": "From 9:00 to 17:00."})])]) as model:
        hire_replier(office, model.url)
        assert answer_a_question(office, server) == "From 9:00 to 17:00.\n"


@pytest.mark.parametrize("implicit_tls", [False, True], ids=["starttls", "smtps"])
def test_tls_and_login(office, tmp_path, implicit_tls):
    certificate = Certificate.make(tmp_path / "tls")
    with mailpit(tmp_path / "mailpit", certificate, implicit_tls, LOGIN) as server:
        login = {"user": LOGIN[0], "password": keep_secret(office, "mail-password", "wrong")}
        connect(office, kind="smtp", url=server.url, ca=certificate.path, **login)
        flag(office, "a", "b")
        assert "535" in send(office, status=1)["a"]["reason"]
        assert server.count() == 0
        keep_secret(office, "mail-password", LOGIN[1])
        send(office)
        assert sorted(mail.get_content() for mail in server.mails()) == ["a\n", "b\n"]


@pytest.mark.parametrize("name", ["114 é.pdf", "Счёт 請求書 " * 6 + ".pdf"], ids=["latin", "long"])
def test_mailpit_reads_what_was_approved(office, server, name):
    subject = "Facture n° 114 =?UTF-8?Q?x?= " + "très longue " * 12 + "fin"
    text = f"Iaşi\n.\n{'x' * 2000}\nend"
    content = random.Random(1).randbytes(100_000)
    headers = {"to": "Zoë <zoe@example.test>", "bcc": "books@example.test", "attach": name}
    office.commit({name: content, "outbox/a.txt": item(text, subject=subject, **headers)})
    send(office)
    [summary] = server.summaries()
    mail = json.loads(server.api(f"message/{summary['ID']}"))
    assert mail["Subject"] == subject
    assert mail["To"] == [{"Name": "Zoë", "Address": "zoe@example.test"}]
    assert [each["Address"] for each in mail["Bcc"]] == ["books@example.test"]
    assert mail["Text"].replace("\r\n", "\n") == text + "\n"
    [part] = mail["Attachments"]
    assert part["FileName"] == name
    assert server.api(f"message/{summary['ID']}/part/{part['PartID']}") == content


def test_several_batches_arrive_once_each(office, server):
    ids = [f"{number:03}" for number in range(250)]
    flag(office, *ids)
    senders = [office.start("reeve", "send") for _ in range(2)]
    assert [sender.wait() for sender in senders] == [0, 0]
    assert sorted(summary["Snippet"] for summary in server.summaries()) == ids


def test_ntfy_shows_the_text_as_it_is(office, tmp_path):
    texts = {"a": "Iaşi *is* here\nsecond line", "b": "é" * 2047}
    with ntfy(tmp_path / "ntfy") as server:
        connect(office, kind="ntfy", url=server.url("office"))
        subject = "Réunion à 9:00, " * 6 + "fin"
        office.commit({f"outbox/{id}.txt": item(texts[id], to="", subject=subject) for id in texts})
        send(office)
        got = [(each["title"], each["message"]) for each in server.messages("office")]
    assert got == [(subject, text) for text in texts.values()]


def test_ntfy_with_a_token(office, tmp_path):
    with ntfy(tmp_path / "ntfy", needs_token=True) as server:
        connect(office, kind="ntfy", url=server.url("office"))
        flag(office, "a", to=None)
        assert states(send(office, status=1)) == {"a": "flagged"}
        token = keep_secret(office, "ntfy-token", TOKEN)
        connect(office, kind="ntfy", url=server.url("office"), token=token)
        send(office)
        assert [each["message"] for each in server.messages("office")] == ["a"]
