"""The command channel, and rates, allowed recipients and signatures."""

import base64
import hmac

import pytest

from support.acting import policy, problems
from support.clocked import clocked_office
from support.flight import draft
from support.office import RULES, item
from support.sender import connect, everything_written, flag, keep_secret, send, states
from support.web import WebServer


def connect_script(office, script, **keys):
    path = office.home / "sender"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    connect(office, kind="command", run=["~/sender", "a b"], **keys)


def test_a_command_gets_the_item_and_its_attachments(office):
    script = """
        cat >~/item; cp -r "$REEVE_ATTACHMENTS" ~/files; pwd >~/folder
        printf '%s\\n' "$@" "$REEVE_TO" "$REEVE_SUBJECT" "$REEVE_TOKEN" >~/words"""
    connect_script(office, script, token=keep_secret(office, "sms", "sample-token"))
    subject, content = "$(touch ~/ran) `touch ~/ran` é", bytes(range(256))
    text = item("; touch ~/ran", subject=subject, cc="bo@example.test", attach="bills/1 é.pdf")
    office.commit({"outbox/a.txt": text, "bills/1 é.pdf": content})
    assert states(send(office)) == {"a": "sent"}
    assert (office.home / "words").read_text().splitlines() == [
        "a b",
        "client@example.test,bo@example.test",
        subject,
        "sample-token",
    ]
    assert (office.home / "item").read_text().endswith("---\n; touch ~/ran\n")
    assert (office.home / "files/bills/1 é.pdf").read_bytes() == content
    assert not (office.home / "ran").exists()
    assert not (office.home / (office.home / "folder").read_text().strip()).exists()


def test_each_exit_status(office):
    script = """
        echo "$REEVE_SUBJECT $REEVE_ID" >>~/calls; echo "no $REEVE_TOKEN" >&2
        [ "$REEVE_SUBJECT" = killed ] && kill -9 $$
        exit "$REEVE_SUBJECT"
    """
    connect_script(office, script, token=keep_secret(office, "sms", "sample-token"))
    wanted = {"0": "sent", "75": "flagged", "78": "flagged"}
    wanted |= dict.fromkeys(["64", "65", "67", "68", "69", "77"], "failed")
    wanted |= dict.fromkeys(["1", "70", "127", "killed"], "unknown")
    # 78 is last, since it takes the channel down.
    ids = {f"{'z' if code == '78' else 'a'}{code}": code for code in wanted}
    office.commit({f"outbox/{id}.txt": item(subject=code) for id, code in ids.items()})
    rows = send(office, status=1)
    assert {ids[id]: state for id, state in states(rows).items()} == wanted
    assert "status 65: no " in rows["a65"]["reason"]
    send(office, status=1)
    calls = (office.home / "calls").read_text().splitlines()
    assert [call.split()[0] for call in calls[len(wanted) :]] == ["75", "78"]
    assert len(set(calls)) == len(wanted)
    assert b"sample-token" not in everything_written(office)


def test_a_command_that_cannot_start_is_tried_again(office):
    connect(office, kind="command", run=["~/sender"])
    flag(office, "a")
    assert states(send(office, status=1)) == {"a": "flagged"}
    connect_script(office, "true")
    assert states(send(office)) == {"a": "sent"}


def test_alarms_take_a_command(office):
    connect_script(office, "cat >>~/told")
    office.commit({"policies/office.yaml": RULES + "alarms: {channel: mail}\n"})
    office.hire("broken", "exit 3")
    office.run("broken", outcome="failed")
    office.reeve("tick", status=None)
    assert "broken" in (office.home / "told").read_text()


def test_items_wait_for_the_rate_without_an_alarm(tmp_path):
    with clocked_office(tmp_path) as office:
        mail = {"kind": "maildir", "path": "~/sent", "rate": "2/2d"}
        phone = {"kind": "webhook", "url": f"{office.web.url}/alarm"}
        office.commit(policy("channels", {"mail": mail, "phone": phone}) | {"arm/sender": ""})
        flag(office, *"abcde")
        assert "rate" in send(office)["c"]["reason"]
        for clock, day, count in [("05:59", 2, 2), ("06:01", 2, 4), ("07:00", 2, 4)]:
            office.at(clock, day).tick()
            assert len(office.sent()) == count and office.alarms() == []
        office.at("06:02", 4).tick(status=None)
        assert office.outbox()["e"] == "held"


def test_allow_keeps_out_drafts_and_items_for_anyone_else(office):
    connect(office, kind="maildir", path="~/sent", allow=["ada@example.test", "@client.test"])
    headers = {
        "a": {"to": "ADA@example.test, Bo <bo@Client.test>"},
        "b": {"to": "bo@sub.client.test"},
        "c": {"to": "bo@myclient.test"},
        "d": {"to": "ada@example.test", "bcc": "bo@example.test"},
        "e": {"to": '"ada@example.test" <bo@example.test>'},
    }
    office.commit({f"outbox/{id}.txt": item(id, **each) for id, each in headers.items()})
    assert states(send(office, status=1)) == {"a": "sent"} | dict.fromkeys("bcde", "held")
    office.reeve("outbox", "retry", "b", status=1)
    office.hire("writer", draft(to="ada@example.test", cc="bo@example.test"), channels=["mail"])
    assert "allow" in office.run("writer", outcome="rejected")["cause"]
    assert len(office.sent()) == 1


@pytest.mark.parametrize("secret", ["sample-key", "whsec_c2FtcGxlLWtleQ=="])
def test_a_webhook_is_signed_or_not_sent(office, secret):
    with WebServer() as web:
        connect(office, kind="webhook", url=web.url, sign="signing")
        flag(office, "é")
        assert states(send(office, status=1)) == {"é": "flagged"}
        keep_secret(office, "signing", "whsec_!!")
        assert "base64" in send(office, status=1)["é"]["reason"]
        keep_secret(office, "signing", secret)
        send(office)
    [request] = web.requests
    signed = f"{request.json['id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    digest = base64.b64encode(hmac.digest(b"sample-key", signed, "sha256")).decode()
    assert request.headers["webhook-signature"] == f"v1,{digest}"
    assert request.headers["webhook-id"] == request.headers["Idempotency-Key"]


def test_check_rejects_wrong_options(office):
    smtp = {"kind": "smtp", "url": "smtp://127.0.0.1:1", "from": "a@example.test"}
    login = {"user": "a", "password": "p"}
    for rule, words in [
        *((smtp | {"rate": rate}, "write rate") for rate in ("20", "0/1h", "1/0s", "a/h", "1/")),
        (smtp | {"allow": []}, "lists nobody"),
        (smtp | {"allow": ["client.test"]}, "allow takes"),
        (smtp | {"allow": ["@*.client.test"]}, "allow takes"),
        (smtp | {"sent": "imap://127.0.0.1:1/Sent"}, "user and password"),
        (smtp | login | {"sent": "imap://127.0.0.1:1"}, "folder's URL"),
        (smtp | login | {"sent": "imap://mail.example.test/Sent;UID=1"}, "sent"),
        (smtp | {"sign": "key"}, 'unknown key "sign"'),
        ({"kind": "command", "run": []}, "run takes"),
        ({"kind": "command", "run": ["hooks/send"]}, "run takes"),
        ({"kind": "command", "run": "send --now"}, "run takes"),
    ]:
        assert words in problems(office, policy("channels", {"mail": rule})), rule
