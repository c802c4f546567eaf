"""Effects on real servers: Dovecot and Mailpit, Gitea, and a Standard Webhooks verifier."""

import random
import re

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from support import free_port, wait_for
from support.acting import action, armed, ask, policy
from support.dovecot import LOGIN, dovecot
from support.flight import draft
from support.gitea import gitea
from support.mailpit import mailpit
from support.office import RULES
from support.sender import connect, everything_written, flag, keep_secret, send, states
from support.smtp import Certificate
from support.web import WebServer

QUESTION = """\
From: =?UTF-8?B?0JfQvtGP?= <zoya@example.test>
Subject: =?UTF-8?B?0KHRh9GR0YI=?=
Message-ID: <second@example.test>
References: <first@example.test>

May I have the invoice?
"""
FIELDS = r"""field() { sed -n "s/.*\"$1\": *\"\([^\"]*\)\".*/\1/p" /in/inbox/*.json; }
"""


@pytest.fixture
def post(office, tmp_path):
    """Dovecot and Mailpit, and the keys of a channel that uses both."""
    certificate = Certificate.make(tmp_path / "tls")
    with (
        dovecot(tmp_path / "dovecot", certificate) as imap,
        mailpit(tmp_path / "mailpit", certificate, login=LOGIN) as smtp,
    ):
        password = keep_secret(office, "mail-password", LOGIN[1])
        login = {"user": LOGIN[0], "password": password, "ca": certificate.path}
        office.commit(policy("sources", {"inbox": {"kind": "imap", "url": imap.url, **login}}))
        yield imap, smtp, {"kind": "smtp", "url": smtp.url, "sent": f"{imap.url}/Sent", **login}


def test_from_a_clients_mail_to_a_threaded_reply_and_its_sent_copy(office, post):
    imap, smtp, channel = post
    invoice = random.Random(1).randbytes(300_000)
    connect(office, **channel)
    office.commit({"invoices/счёт.pdf": invoice})
    reply = draft(
        text="Вот он.\n.\nend",
        to="Зоя <$(field from)>",
        cc="山田 <yamada@example.test>",
        bcc="books@example.test",
        subject="Re: $(field subject)",
        in_reply_to="$(field message_id)",
        references="<first@example.test>",
        attach="invoices/счёт.pdf",
    )
    powers = {"each": "inbox", "reads": ["invoices/**"], "channels": ["mail"]}
    office.hire("replier", f"{FIELDS}{reply}echo drafted", **powers)
    imap.receive(QUESTION)
    office.run("replier")
    [proposal] = office.proposals("open")
    assert send(office) == {}
    office.reeve("approve", proposal["id"])
    assert states(send(office)) == {proposal["id"]: "sent"}
    assert send(office) == {}

    [mail], [copy] = smtp.mails(), imap.mails("Sent")
    for each in (mail, copy):
        assert each["Subject"] == "Re: Счёт"
        assert each["To"] == "Зоя <zoya@example.test>"
        assert each["Cc"] == "山田 <yamada@example.test>"
        assert each["Bcc"] == "books@example.test"
        assert each["In-Reply-To"] == "<second@example.test>"
        assert each["References"].split() == ["<first@example.test>", "<second@example.test>"]
        assert each.get_body().get_content().splitlines() == ["Вот он.", ".", "end"]
        [attached] = each.iter_attachments()
        assert (attached.get_filename(), attached.get_content()) == ("счёт.pdf", invoice)
    assert mail["Message-ID"] == copy["Message-ID"]
    assert not re.search(rb"\r\r|[^\r]\n", imap.raw("Sent")[0])
    assert "\\Seen" in imap.flags("Sent")[0] and "\\Seen" not in imap.flags()[0]


def test_with_dovecot_out_of_reach_it_is_sent_once_and_filed_later(office, post):
    imap, smtp, channel = post
    connect(office, **channel | {"sent": f"imaps://127.0.0.1:{free_port()}/Sent"})
    flag(office, "a", "b")
    assert "not in the Sent folder yet" in office.reeve("send", status=1).stderr
    assert office.outbox() == {"a": "sent", "b": "sent"} and office.alarms() == []
    connect(office, **channel | {"sent": f"{imap.url}/Absent"})
    office.reeve("send", status=1)
    connect(office, **channel)
    office.set_clock("")
    office.env["FAKETIME"] = "+2h"
    assert office.alarms() == [("sender", "unfiled")]
    office.reeve("tick", status=None)
    assert [mail.get_content().strip() for mail in imap.mails("Sent")] == ["a", "b"]
    assert smtp.count() == 2 and office.alarms() == []
    assert LOGIN[1].encode() not in everything_written(office)


def test_the_reference_library_verifies_a_signature(office):
    secret = "whsec_c2FtcGxlLWtleS1mb3ItdGVzdHMtb25seQ=="
    with WebServer() as web:
        sign = keep_secret(office, "signing", secret)
        connect(office, kind="webhook", url=web.url, sign=sign, actions={"tag": {"word": ["é"]}})
        office.commit(armed("tagger", ask(action("tag", "mail", word="é")), channels=["mail"]))
        office.run("tagger")
        flag(office, "日本")
        send(office)
    assert len(web.requests) == 2
    for request in web.requests:
        assert Webhook(secret).verify(request.body, dict(request.headers)) == request.json
        with pytest.raises(WebhookVerificationError):
            Webhook(secret).verify(request.body + b" ", dict(request.headers))


@pytest.fixture(scope="module")
def forge():
    with gitea() as started:
        yield started


def open_pulls(forge, name):
    return forge.api("ada", "GET", f"/repos/ada/{name}/pulls?state=open")


def merge(forge, name, pull):
    path = f"/repos/ada/{name}/pulls/{pull['number']}/merge"
    wait_for(lambda: forge.request("ada", "POST", path, {"Do": "merge"})[0] == 200, "the merge")


def test_an_issue_is_relabelled_and_the_forbidden_move_is_a_pull_request(office, forge):
    for name in ("office", "tracker"):
        forge.make_repository(name)
    tracker = "/repos/ada/tracker"
    ids = [
        forge.api("ada", "POST", f"{tracker}/labels", {"name": name, "color": "ff0000"})["id"]
        for name in ("on hold", "bug", "ready")
    ]
    forge.api("tom", "POST", f"{tracker}/issues", {"title": "Sample", "labels": ids[:1]})

    def issue():
        found = forge.api("ada", "GET", f"{tracker}/issues/1")
        people = [each["login"] for each in found["assignees"] or []]
        return sorted(each["name"] for each in found["labels"]), found["state"], people

    token = keep_secret(office, "forge-token", forge.tokens["bot"])
    actions = {
        "label": {"label": ["bug", "ready", "absent"]},
        "unlabel": {"label": ["on hold"]},
        "state": {"state": ["closed"]},
        "assign": {"assignee": ["tom", "nobody"]},
    }
    board = {"kind": "issues", "forge": "gitea", "url": forge.url, "repo": "ada/tracker"}
    script = ask(
        action("label", issue=1, label="bug"),
        action("label", issue=1, label="ready"),
        action("unlabel", issue=1, label="on hold"),
        action("assign", issue=1, assignee="tom"),
        action("state", issue=1, state="closed"),
    )
    never = {"channel": "board", "action": "label", "params": {"label": "ready"}, "why": "deploys"}
    wrong = {
        "no-label": action("label", issue=1, label="absent"),
        "no-person": action("assign", issue=1, assignee="nobody"),
        "no-issue": action("state", issue=99, state="closed"),
    }
    for name, each in wrong.items():
        office.write(armed(name, ask(each), channels=["board"]))
    link = f"forge: {{kind: gitea, url: '{forge.url}', repo: ada/office, token: {token}}}\n"
    office.commit(
        policy("channels", {"board": board | {"token": token, "actions": actions}})
        | policy("forbidden", [never])
        | armed("triage", script, channels=["board"])
        | {"policies/office.yaml": RULES.replace("}", ", forge: ada}") + link, "arm/sender": ""}
    )
    office.git("remote", "add", "origin", forge.git_url("ada", "office"))
    office.git("push", "-q", "origin", "main")
    office.reeve("trust")

    for name, words in zip(
        wrong, ("has no label absent", "PATCH /issues/1", "HTTP 404"), strict=True
    ):
        assert words in office.run(name, outcome="failed")["cause"], name
    office.run("triage")
    assert issue() == (["bug"], "closed", ["tom"])
    [pull] = open_pulls(forge, "office")
    assert "ready" in pull["body"] and "deploys" in pull["body"]
    print(pull["title"], pull["body"])
    merge(forge, "office", pull)

    def is_sent():
        office.reeve("tick", status=None)
        return list(office.outbox().values()) == ["sent"]

    wait_for(is_sent, "the sender")
    assert issue()[0] == ["bug", "ready"]


def test_a_second_repository_gets_pull_requests_and_pushes(office, forge):
    forge.make_repository("site")
    forge.edit("ada", "site", "price.txt", "1\n")
    token = keep_secret(office, "site-token", forge.tokens["bot"])
    site = {"kind": "git", "url": f"{forge.url}/ada/site.git", "forge": "gitea", "token": token}
    office.commit(policy("sources", {"site": site}))

    def propose(price):
        office.hire("editor", f"echo {price} >/desk/price.txt; echo edited", repo="site")
        office.run("editor")
        return open_pulls(forge, "site")

    def proposals():
        return sorted(each["state"] for each in office.proposals())

    [pull] = propose(2)
    assert pull["title"] == "editor: change 1 file" and pull["base"]["ref"] == "main"
    forge.api("ada", "PATCH", f"/repos/ada/site/pulls/{pull['number']}", {"state": "closed"})
    wait_for(lambda: proposals() == ["refused"], "the refusal")
    assert propose(2) == []
    [pull] = propose(3)
    merge(forge, "site", pull)
    wait_for(lambda: proposals() == ["approved", "refused"], "the approval")

    office.commit(armed("pusher", "echo 4 >/desk/price.txt; echo x", repo="site", push="generated"))
    office.run("pusher")
    assert forge.api("ada", "GET", "/repos/ada/site/raw/price.txt?ref=generated") == 4
    assert forge.api("ada", "GET", "/repos/ada/site/raw/price.txt") == 3
    assert forge.tokens["bot"].encode() not in everything_written(office)
