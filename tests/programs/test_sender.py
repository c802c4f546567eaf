"""P3: an item leaves only when flagged, exactly as approved, and at most once."""

import itertools
import json
import re
import shutil
import signal
import sqlite3
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from support import wait_for
from support.office import Office, item
from support.sender import connect, flag, send, states
from support.smtp import DROP, SmtpServer

DRAFTER = """
    printf -- '---\\nchannel: mail\\nto: client@example.test\\nsubject: Hi\\n---\\ndrafted\\n' \\
        >/out/messages/1.txt
    echo done
"""


@pytest.fixture
def server(office):
    with SmtpServer() as started:
        connect(office, kind="smtp", url=started.url)
        yield started


def texts(server):
    return [message.text.strip() for message in server.messages]


def send_until(office, server, step="dot", after=0):
    """Starts a sender, and keeps it waiting at one step of one mail until the event is set."""
    reached, go_on = threading.Event(), threading.Event()

    def stall():
        reached.set()
        go_on.wait(60)

    for _ in range(after):
        server.script()
    server.script(**{step: stall})
    sender = office.start("reeve", "send")
    wait_for(reached.is_set, f"the sender to reach {step}")
    return sender, go_on


def kill_at(office, server, step="dot", after=0):
    sender, go_on = send_until(office, server, step, after)
    sender.kill()
    sender.wait()
    go_on.set()


def test_only_flagged_items_at_the_top_of_the_trusted_outbox_go(office, server):
    office.git("checkout", "-q", "-b", "side")
    flag(office, "on-a-branch")
    office.git("checkout", "-q", "main")
    office.write({"notes/target.txt": item("linked")})
    (office.path / "outbox").mkdir(exist_ok=True)
    (office.path / "outbox/link.txt").symlink_to("../notes/target.txt")
    office.commit(
        {
            "outbox/good.txt": item("good"),
            "outbox/bare.txt": item("bare", approved=None),
            "outbox/no.txt": item("no", approved="false"),
            "outbox/in-text.txt": item("approved: true", approved=None),
            "outbox/old/nested.txt": item("nested"),
            "outbox/.hidden.txt": item("hidden"),
            "outbox/good.txt.orig": item("left by a merge tool"),
        }
    )
    office.write({"outbox/staged.txt": item("staged"), "outbox/good.txt": item("edited")})
    office.write({"outbox/bare.txt": item("bare")})
    office.git("add", "-A")
    send(office)
    assert texts(server) == ["good"]
    assert office.outbox() == {"good": "sent", "bare": "draft", "no": "draft", "in-text": "draft"}


def test_an_item_that_breaks_a_rule_is_held_and_the_rest_go(office, server):
    broken = {
        "loose": (item(approved="yes"), "approved"),
        "twice": (item(approved="false\napproved: true"), "outbox/twice.txt:6"),
        "nowhere": (item(channel="male"), "male"),
        "nobody": (item(to=None), "recipient"),
        "invisible": (item("a\u202eb"), "U+202E"),
        "unattached": (item(attach="missing.pdf"), "missing.pdf"),
    }
    office.commit({f"outbox/{id}.txt": text for id, (text, _) in broken.items()})
    flag(office, "whole")
    rows = send(office, status=1)
    for id, (_, cause) in broken.items():
        assert rows[id]["state"] == "held" and cause in rows[id]["reason"]
    assert "cannot change that" in office.reeve("outbox", "retry", "loose", status=1).stderr
    assert texts(server) == ["whole"]


def test_an_item_whose_name_is_not_text_is_held(office, server):
    office.commit({"outbox/caf\udce9.txt": item()})
    [row] = send(office, status=1).values()
    assert row["state"] == "held" and "rename" in row["reason"]
    assert not server.messages


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"arm/sender": None}, "arm/sender"),
        ({"arm/MASTER": None}, "arm/MASTER"),
        ({"arm/sender": "until: 2020-01-01\n"}, "ran out"),
        ({"arm/ALL.paused": ""}, "ALL.paused"),
    ],
)
def test_nothing_goes_unless_armed(office, server, change, named):
    flag(office, "a")
    office.commit(change)
    assert named in office.reeve("send", status=1).stderr
    office.reeve("tick", status=None)
    assert server.connections == 0
    office.git("revert", "--no-edit", "HEAD")
    send(office)
    assert texts(server) == ["a"]


def test_the_default_channel_needs_no_account(office):
    office.commit({"arm/sender": "", "outbox/a.txt": item(bcc="books@example.test")})
    office.reeve("tick", status=None)
    [mail] = office.sent()
    assert (mail["Bcc"], mail.get_payload()) == ("books@example.test", "Hello.\n")


def test_a_clone_shows_the_outbox_and_sends_nothing(office, server):
    flag(office, "a")
    send(office)
    flag(office, "b")
    clone = Office(office.home, "clone")
    office.git("clone", "-q", ".", clone.path)
    assert clone.outbox() == {"a": "sent", "b": "flagged"}
    assert "reeve trust" in clone.reeve("send", status=1).stderr

    clone.reeve("trust")
    assert "before this host was trusted" in send(clone, status=1)["b"]["reason"]
    assert texts(server) == ["a"]
    clone.reeve("outbox", "retry", "b")
    send(clone)
    assert texts(server) == ["a", "b"]


def test_two_step_needs_the_flag_after_the_merge(office, server):
    connect(office, kind="smtp", url=server.url, two_step=True)
    office.hire("drafter", DRAFTER, channels=["mail"])
    office.run("drafter")
    [proposal] = office.proposals()
    office.git("merge", "-q", proposal["branch"])
    assert states(send(office)) == {proposal["id"]: "draft"}
    assert not server.messages

    path = f"outbox/{proposal['id']}.txt"
    text = (office.path / path).read_text()
    office.commit({path: text.replace("---\n", "---\napproved: true\n", 1)})
    send(office)
    assert texts(server) == ["drafted"]


def test_not_before_and_expires(office, server):
    office.set_clock("2040-01-01 12:00:00")
    flag(office, "later", not_before="2040-01-10T09:00")
    flag(office, "missed", not_before="2040-01-02", expires="2040-01-03")
    flag(office, "past", expires="2040-01-01T11:00")
    flag(office, "soon", expires="2040-01-01T13:00")
    rows = send(office)
    assert rows["later"]["next_try"] == "2040-01-10T09:00:00Z"
    assert rows["past"]["state"] == "expired"
    assert texts(server) == ["soon"]

    office.set_clock("2040-01-10 09:00:01")
    assert states(send(office)) == {"later": "sent", "missed": "expired", "past": "expired"}
    office.reeve("outbox", "retry", "past", status=1)
    assert texts(server) == ["soon", "later"]


def test_an_id_is_spent_for_ever(office, server):
    flag(office, "a")
    send(office)
    office.commit({"outbox/a.txt": None})
    send(office)
    office.commit({"outbox/a.txt": item("another text")})
    shutil.rmtree(office.state)
    assert "new name" in send(office, status=1)["a"]["reason"]
    office.reeve("outbox", "retry", "a", status=1)
    assert ("sender", "reused") in office.alarms()
    assert texts(server) == ["a"]


def test_a_twin_is_held_until_it_is_released(office, server):
    office.commit({"outbox/a.txt": item("same"), "outbox/b.txt": item("same")})
    assert states(send(office, status=1)) == {"a": "sent", "b": "held"}
    office.git("mv", "outbox/a.txt", "outbox/renamed.txt")
    office.commit(
        {
            "outbox/respelt.txt": item("same\n", to="Client <CLIENT@example.test>"),
            "outbox/keyed.txt": item("same", key="second-reminder"),
        }
    )
    shutil.rmtree(office.state)
    rows = states(send(office, status=1))
    assert rows == {"keyed": "sent", "b": "held", "renamed": "held", "respelt": "held"}
    office.reeve("outbox", "retry", "outbox/b.txt")
    assert send(office, status=1)["b"]["state"] == "sent"
    assert len(server.messages) == 3


def test_a_twin_is_held_on_another_channel_too(office, server):
    flag(office, "a")
    send(office)
    rules = (office.path / "policies/channels.yaml").read_text()
    office.commit(
        {
            "policies/channels.yaml": rules + rules.replace("mail:", "spare:", 1),
            "outbox/b.txt": item("a", channel="spare"),
        }
    )
    assert states(send(office, status=1)) == {"b": "held"}


def test_an_approval_goes_stale_after_72_hours(office, server):
    office.set_clock("2040-01-01 12:00:00")
    flag(office, "stale")
    office.git("checkout", "-q", "-b", "side")
    flag(office, "drafted-long-ago")
    office.git("checkout", "-q", "main")
    office.set_clock("2040-01-01 12:10:00")
    office.git("merge", "-q", "--ff-only", "side")
    office.set_clock("2040-01-04 12:05:00")
    assert "72 hours" in send(office, status=1)["stale"]["reason"]
    assert texts(server) == ["drafted-long-ago"]

    shutil.rmtree(office.state)
    assert office.outbox()["stale"] == "held"
    office.reeve("outbox", "retry", "stale")
    assert states(send(office)) == {"stale": "sent"}


def blend(office, id):
    """Merges a change of recipient with a change of text."""
    path = office.path / f"outbox/{id}.txt"
    office.git("checkout", "-q", "-b", "side")
    office.commit({path: path.read_text().replace("client@", "other@")})
    office.git("checkout", "-q", "main")
    office.commit({path: path.read_text().replace("false", "true") + "More.\n"})
    office.git("merge", "-q", "--no-edit", "side")


@pytest.mark.parametrize("cure", [("outbox", "retry", "a"), ("accept", "outbox/a.txt")])
def test_content_that_a_merge_blended_is_held(office, server, cure):
    flag(office, "a", approved="false")
    blend(office, "a")
    assert "two edits" in send(office, status=1)["a"]["reason"]
    office.commit({"notes.txt": "A later commit launders nothing.\n"})
    shutil.rmtree(office.state)
    assert states(send(office, status=1)) == {"a": "held"}
    assert not server.messages
    office.reeve(*cure)
    send(office)
    assert [message.recipients for message in server.messages] == [["other@example.test"]]


def test_retrying_a_failure_does_not_release_a_blend_unseen(office, server):
    server.script(rcpt="550 no such user")
    flag(office, "a")
    send(office, status=1)
    blend(office, "a")
    assert "two edits" in office.reeve("outbox", "retry", "a", status=1).stderr
    assert states(send(office, status=1)) == {"a": "held"}
    office.reeve("outbox", "retry", "a")
    assert states(send(office)) == {"a": "sent"}


def test_a_release_covers_one_content(office, server):
    office.commit({"outbox/a.txt": item("same"), "outbox/b.txt": item("same")})
    send(office, status=1)
    office.reeve("outbox", "retry", "b")
    office.commit({"outbox/b.txt": item("same", expires="2100-01-01")})
    assert states(send(office, status=1)) == {"b": "held"}
    assert ("sender", "held") in office.alarms()


def test_a_release_covers_one_try(office, server):
    server.script(dot=DROP)
    server.script(dot=DROP)
    flag(office, "a")
    for copies in (1, 2):
        assert states(send(office, status=1)) == {"a": "unknown"}
        assert states(send(office, status=None)) == {"a": "unknown"}
        assert len(server.messages) == copies
        office.reeve("outbox", "retry", "a")
    office.commit({"outbox/a.txt": item("a", approved=None)})
    assert states(send(office)) == {"a": "draft"}


def test_retry_says_when_the_item_will_still_not_go(office, server):
    server.script(rcpt="550 no such user")
    flag(office, "a")
    send(office, status=1)
    office.commit({"outbox/a.txt": item("a", channel="male")})
    assert "male" in office.reeve("outbox", "retry", "a", status=1).stderr
    assert "no item" in office.reeve("outbox", "retry", "b", status=1).stderr
    office.reeve("outbox", "retry", status=2)


def test_a_deferred_item_backs_off_unless_a_person_asks(office, server):
    office.set_clock("2040-01-01 12:00:00")
    flag(office, "a")
    for _ in range(3):
        server.script(rcpt="451 later")
    for time, tries in (("12:00:00", 1), ("12:00:50", 1), ("12:02:00", 2), ("12:03:50", 2)):
        office.set_clock(f"2040-01-01 {time}")
        office.call("reeve-send", "--items", status=None)
        assert server.connections == tries
    assert "451 later" in send(office, status=1)["a"]["reason"]
    assert states(send(office)) == {"a": "sent"}


@pytest.mark.parametrize(("step", "copies"), [("data", 0), ("dot", 1)])
def test_a_kill_leaves_only_the_item_in_flight_unknown(office, server, step, copies):
    flag(office, "a", "b", "c")
    kill_at(office, server, step, after=1)
    state = "unknown" if copies else "flagged"
    assert office.outbox() == {"a": "sent", "b": state, "c": "flagged"}
    assert (("sender", "unknown") in office.alarms()) == bool(copies)
    office.reeve("tick", status=None)
    assert texts(server) == ["a", "b", "c"]
    shutil.rmtree(office.state)
    assert office.outbox() == {"a": "sent", "b": "unknown" if copies else "sent", "c": "sent"}


@pytest.mark.parametrize(
    ("call", "stride"),
    [("fsync", 2), ("fdatasync", 1), ("/^rename", 1), ("sendto", 2), ("pwrite64", 13)],
)
def test_a_kill_at_any_call_gives_one_copy_at_most(office, server, call, stride):
    # The leak checker cannot work under a tracer.
    traced = {**office.env, "ASAN_OPTIONS": office.env["ASAN_OPTIONS"] + ":detect_leaks=0"}
    for count in itertools.count(1, stride):
        ids = [f"{count}-a", f"{count}-b"]
        flag(office, *ids)
        fault = ["-e", f"trace={call}", "-e", f"inject={call}:signal=KILL:when={count}"]
        sender = office.start("strace", *fault, "reeve-send", "--items", env=traced)
        log = sender.communicate()[1]
        send(office, status=None)
        outbox, copies = office.outbox(), Counter(texts(server))
        for id in ids:
            assert (outbox[id], copies[id]) in (("sent", 1), ("unknown", 1), ("unknown", 0)), log
        assert "sent" in (outbox[ids[0]], outbox[ids[1]])
        if sender.returncode != -signal.SIGKILL:
            break
    assert sender.returncode == 0 and count > 1, log
    assert max(copies.values()) == 1


def test_without_the_journal_the_whole_claim_is_unknown(office, server):
    flag(office, "a", "b", "c")
    kill_at(office, server, after=1)
    shutil.rmtree(office.state)
    flag(office, "d")
    rows = states(send(office, status=None))
    assert rows == {"a": "unknown", "b": "unknown", "c": "unknown", "d": "sent"}
    assert texts(server) == ["a", "b", "d"]


def test_a_journal_from_a_backup_vouches_for_nothing(office, server):
    flag(office, "a", "b", "c")
    sender, go_on = send_until(office, server, "mail")
    shutil.copytree(office.state, office.home / "backup")
    server.script(dot=lambda: sender.kill())
    go_on.set()
    sender.wait()
    shutil.rmtree(office.state)
    shutil.copytree(office.home / "backup", office.state)
    assert set(states(send(office, status=None)).values()) == {"unknown"}
    assert texts(server) == ["a", "b"]


def test_the_state_can_be_deleted_under_a_running_sender(office, server):
    flag(office, "a", "b")
    sender, go_on = send_until(office, server)
    shutil.rmtree(office.state)
    assert office.outbox() == {"a": "sending", "b": "sending"}
    go_on.set()
    assert sender.wait() == 0
    assert send(office) == {}
    assert texts(server) == ["a", "b"]


@pytest.mark.parametrize("is_copied_back", [False, True])
@pytest.mark.parametrize("size", [lambda _: 0, lambda size: size // 2 + 1, lambda size: size - 9])
def test_a_database_cut_short_is_kept_aside(office, server, size, is_copied_back):
    flag(office, "a", "b")
    send(office)
    database = office.state / "reeve.db"
    if is_copied_back:
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    kept = database.read_bytes()[: size(database.stat().st_size)]
    database.write_bytes(kept)
    flag(office, "c")
    assert states(send(office)) == {"c": "sent"}
    assert texts(server) == ["a", "b", "c"]
    # An empty file without a log is a new database.
    if kept or not is_copied_back:
        [aside] = office.state.glob("reeve.db.damaged-*[0-9]")
        assert aside.read_bytes() == kept


def test_a_database_from_a_newer_reeve_is_left_alone(office, server):
    flag(office, "a")
    with closing(sqlite3.connect(office.state / "reeve.db")) as connection:
        connection.execute("PRAGMA user_version = 999")
    assert "newer Reeve" in office.reeve("send", status=1).stderr
    assert not server.messages and not list(office.state.glob("*damaged*"))


@pytest.mark.parametrize("loses_state", [False, True])
@pytest.mark.parametrize("fault", ["missing", "rewound"])
def test_a_lost_ledger_stops_the_sender_until_it_is_restored(office, server, fault, loses_state):
    before = office.git("rev-parse", "reeve/ledger")
    flag(office, "a")
    send(office)
    flag(office, "b")
    office.git("update-ref", "refs/heads/reeve/ledger", before if fault == "rewound" else "0" * 40)
    if loses_state:
        shutil.rmtree(office.state)
    office.reeve("trust", status=1)
    office.reeve("outbox", "retry", "b", status=1)
    error = office.reeve("send", status=1).stderr
    assert fault in error and texts(server) == ["a"]
    office.git(*re.search(r"git (branch -f \S+ \w+)", error)[1].split())
    send(office)
    assert texts(server) == ["a", "b"]


def test_a_new_ledger_holds_what_was_waiting(office, server):
    flag(office, "a")
    send(office)
    office.git("branch", "-D", "reeve/ledger")
    office.git("gc", "-q", "--prune=now")
    shutil.rmtree(office.state)
    office.reeve("trust", "--new-ledger")
    flag(office, "b")
    assert states(send(office, status=1)) == {"a": "held", "b": "sent"}
    assert texts(server) == ["a", "b"]


def test_a_release_does_not_outlive_its_ledger(office, server):
    server.script(rcpt="550 no such user")
    flag(office, "a")
    send(office, status=1)
    office.reeve("outbox", "retry", "a")
    released = office.git("rev-parse", "reeve/ledger")
    send(office)
    office.git("branch", "-f", "reeve/ledger", released)
    shutil.rmtree(office.state)
    office.reeve("trust", "--new-ledger")
    assert states(send(office, status=1)) == {"a": "held"}
    assert texts(server) == ["a"]


def test_the_ledger_holds_no_personal_data(office, server):
    server.script(rcpt="550 no mailbox for marmalade")
    flag(office, "marmalade-1", "marmalade-2", to="marmalade@example.test", subject="marmalade")
    send(office, status=1)
    office.reeve("outbox", "retry", "marmalade-1")
    ledger = office.git("log", "-p", "--format=raw", "reeve/ledger")
    events = {json.loads(line)["event"] for line in re.findall(r"\{.*\}", ledger)}
    assert events >= {"claimed", "sent", "failed", "released"}
    assert not re.search("marmalade|example.test|Sample", ledger)


def test_rival_senders_send_each_item_once(office, server):
    ids = [f"{number:03}" for number in range(120)]
    flag(office, *ids)
    first, go_on = send_until(office, server)
    office.call("reeve-send", "--items")
    rivals = [office.start("reeve", "send") for _ in range(3)]
    go_on.set()
    assert [sender.wait() for sender in (first, *rivals)] == [0] * 4
    assert texts(server) == ids


def test_a_sender_that_waits_for_another_can_be_interrupted(office, server):
    flag(office, "a")
    first, go_on = send_until(office, server)
    second = office.start("reeve", "send")
    status = Path(f"/proc/{second.pid}/status")

    def catches_sigterm():
        caught = int(re.search(r"SigCgt:\s*(\w+)", status.read_text())[1], 16)
        return caught & 1 << signal.SIGTERM - 1

    wait_for(catches_sigterm, "the second sender to start")
    second.terminate()
    assert second.wait(30) == 1
    go_on.set()
    assert first.wait() == 0


@pytest.mark.parametrize(("step", "sent"), [("data", ["a"]), ("dot", ["a", "b"])])
def test_git_rm_stops_a_batch(office, server, step, sent):
    flag(office, "a", "b", "c")
    sender, go_on = send_until(office, server, step, after=1)
    office.git("rm", "-q", "arm/sender")
    go_on.set()
    assert sender.wait() == 1
    office.git("reset", "-q", "--hard")
    assert "reeve arm sender" in office.reeve("send", status=1).stderr
    assert texts(server) == sent
    office.reeve("arm", "sender")
    send(office)
    assert texts(server) == ["a", "b", "c"]


def test_a_commit_in_the_middle_of_a_batch_counts(office, server):
    flag(office, "a", "b", "c", "d", "e")
    sender, go_on = send_until(office, server, "data", after=1)
    office.commit(
        {
            "outbox/b.txt": item("b", approved=None),
            "outbox/c.txt": None,
            "outbox/d.txt": item("d, mended"),
        }
    )
    go_on.set()
    assert sender.wait() == 0
    assert texts(server) == ["a", "d, mended", "e"]
    assert office.outbox() == {"a": "sent", "b": "draft", "d": "sent", "e": "sent"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_lets_the_item_in_flight_finish(office, server, number):
    flag(office, "a", "b")
    sender, go_on = send_until(office, server)
    sender.send_signal(number)
    go_on.set()
    assert sender.wait() == 1
    assert office.outbox() == {"a": "sent", "b": "flagged"}
    assert texts(server) == ["a"]
