"""An office on a plain git remote: proposals as branches, the mirror, the lease and switches."""

import json
import os
import shutil
import signal
import time
from urllib.parse import quote

import pytest

from support import wait_for
from support.flight import HOLD, Flight, is_alive, long_sleep
from support.office import component, item
from support.remote import LOCAL, GitServer, drafter, linked, make_world
from support.sender import everything_written
from support.web import WebServer

PASSWORD = "p(a)%_1"
ACTOR = {**component("actor", HOLD + "echo acted", "execute", scratch="keep"), "arm/actor": ""}
HOURLY = component("audit", "echo fine", "read", schedule="30 * * * *")


@pytest.fixture
def world(tmp_path):
    with make_world(tmp_path) as made:
        yield made


def flagged(*ids):
    return {f"outbox/{id}.txt": item(id) for id in ids}


def propose(host):
    """The writer's proposals, in the order of their keys."""
    return host.run("writer")["effects"]


def is_armed(host, name="actor"):
    components = host.json("status", status=None)["components"]
    return next(each["armed"] for each in components if each["name"] == name)


def test_branches_alone_carry_every_decision_and_reeve_moves_nothing_of_ours(world):
    host, phone = world.link(drafter(keys="abcdef")), world.clone()
    host.write({"notes.txt": "unsaved"})

    def checkout():
        return host.git("for-each-ref"), host.git("status", "-s"), host.git("ls-files", "-s")

    before = checkout()
    forward, merged, squashed, rebased, deleted, waiting = made = propose(host)
    assert world.branches() == sorted(each["branch"] for each in made)
    phone.git("fetch", "-q")
    phone.git("merge", "-q", "--ff-only", f"origin/{forward['branch']}")
    phone.git("merge", "-q", "--no-edit", f"origin/{merged['branch']}")
    phone.git("merge", "-q", "--squash", f"origin/{squashed['branch']}")
    phone.git("commit", "-q", "-m", "Send it")
    phone.git("cherry-pick", f"origin/{rebased['branch']}")
    phone.git("push", "-q", "origin", "main", f":{deleted['branch']}")
    host.tick()
    assert host.texts() == [f"writer {key}" for key in "abcd"]
    assert [each["state"] for each in propose(host)] == [*["approved"] * 4, "refused", "open"]
    assert world.branches() == [waiting["branch"]]
    assert phone.states() == host.states()
    assert set(phone.outbox().values()) == {"sent"}
    assert world.git("rev-parse", "main") == phone.git("rev-parse", "HEAD")
    assert checkout() == before


def test_an_office_moves_between_remotes_and_home_again_with_nothing_lost(world):
    host, other = world.host, world.make_bare("other.git")
    host.commit({**drafter(keys="abc"), **flagged("first")})
    a, b, c = propose(host)
    host.tick()
    world.link(flagged("second"))
    assert len(world.branches()) == 3
    host.tick()
    assert host.texts() == ["first", "second"]

    world.git("branch", "-D", a["branch"])
    host.git("remote", "add", "other", other)
    host.commit(linked("other"))
    host.git("push", "-q", "other", "main")
    host.reeve("trust")
    assert world.branches(bare=other) == sorted([b["branch"], c["branch"]])
    host.reeve("refuse", b["id"], "-m", "No")

    host.commit({"policies/office.yaml": LOCAL, **flagged("third")})
    host.reeve("trust")
    host.tick()
    expected = {a["id"]: "refused", b["id"]: "refused", c["id"]: "open"}
    assert host.states() == expected

    # The first remote still has the branch that was refused since.
    host.push(linked())
    host.reeve("trust")
    assert host.states() == expected
    assert world.branches() == [c["branch"]]
    host.reeve("approve", c["id"])
    host.tick()
    assert host.texts() == ["first", "second", "third", "writer c"]


def test_a_changed_remote_rule_stops_everything_until_trust(world):
    host = world.link(HOURLY)
    host.git("remote", "add", "alias", world.bare)
    host.push({**linked("alias"), **flagged("one")})
    world.skip(31)
    assert "reeve trust" in host.tick(status=1).stderr
    assert (host.runs("audit"), host.texts()) == ([], [])
    host.reeve("trust")
    host.tick()
    host.run("audit")
    assert host.texts() == ["one"]


def test_an_empty_or_wrong_remote_refuses_nothing_and_a_new_address_needs_trust(world):
    host, other = world.link(drafter()), world.make_bare("other.git")
    [made] = propose(host)
    tip = world.git("rev-parse", "main")
    host.git("remote", "set-url", "origin", other)
    assert "git fetch failed" in host.tick(status=1).stderr

    stranger = host.git("commit-tree", "-m", "Another office", "HEAD~1^{tree}")
    host.git("push", "-q", "origin", f"{stranger}:refs/heads/main")
    assert "does not list this host" in host.tick(status=1).stderr
    host.sync("publish", status=1)
    assert "lacks commits of yours" in host.reeve("trust", status=1).stderr
    assert world.git("rev-parse", "main", bare=host.mirror) == tip
    assert world.branches("", other) == ["main"]
    assert host.states() == {made["id"]: "open"}

    host.git("push", "-qf", "origin", "main")
    host.reeve("trust")
    assert host.states() == {made["id"]: "open"}
    assert world.branches(bare=other) == [made["branch"]]


def test_a_remote_restored_from_a_backup_refuses_nothing(world):
    host = world.link(drafter())
    host.push(drafter("early"))
    host.run("early")
    backup = shutil.copytree(world.bare, world.folder / "backup.git")
    propose(host)
    shutil.rmtree(world.bare)
    backup.rename(world.bare)
    host.tick()
    assert list(host.states().values()) == ["open", "open"]
    assert len(world.branches()) == 2


def test_a_push_that_the_remote_refuses_fails_the_run_in_its_words(world):
    host = world.link(drafter())
    hook = world.hook("pre-receive", "echo closed for stocktaking >&2; exit 1")
    assert "closed for stocktaking" in host.run("writer", outcome="failed")["cause"]
    assert world.branches() == []
    hook.unlink()
    host.tick(status=1)
    assert [each["branch"] for each in host.proposals("open")] == world.branches() != []


def test_a_password_in_the_url_is_in_no_message_file_or_argument_list(world):
    host = world.link({**drafter(), **drafter("late"), **ACTOR})
    phone, trace = world.clone(), world.folder / "trace"
    with GitServer(world.folder, PASSWORD) as server:
        for machine, spelled in ((host, PASSWORD), (phone, quote(PASSWORD))):
            url = f"http://bot:{spelled}@{server.address}/remote.git"
            machine.git("remote", "set-url", "origin", url)
            machine.env["GIT_TRACE"] = str(trace)
        propose(host)
        said = [host.tick(), phone.reeve("watch"), phone.reeve("disarm", "actor")]
        host.git("config", "remote.origin.url", url)
        host.sync("fetch")
        server.complaint = f"no entry for {PASSWORD} or {quote(PASSWORD)}"
        said.append(phone.reeve("watch", status=1))
        said.append(host.reeve("run", "late", status=1))
        world.skip(6)
        said.append(host.tick(status=1))
        assert "no entry for [secret] or [secret]" in host.news()[0]
    host.git("config", "--unset", "remote.origin.url")
    assert "git-remote-http" in trace.read_text()
    lines = [line for line in trace.read_text().splitlines() if "built-in: git config" not in line]
    text = "".join([*lines, *host.told(), *(each.stdout + each.stderr for each in said)])
    for spelling in (PASSWORD, quote(PASSWORD)):
        assert spelling not in text
        assert spelling.encode() not in everything_written(host)


def test_a_remote_without_tls_is_refused_before_git_runs(world):
    host = world.link()
    host.env["GIT_ALLOW_PROTOCOL"] = "file"
    host.git("config", "url.git://127.0.0.1/.insteadOf", "short:")
    for url in ("http://git.example.test/x.git", "git://127.0.0.1/x.git", "short:x.git"):
        host.git("remote", "set-url", "origin", url)
        assert host.sync(status=1).stderr.startswith("the remote: ")


def hang(host):
    """Makes the remote an SSH command that never answers, and returns that command."""
    sleep = long_sleep()
    host.git("remote", "set-url", "origin", "ssh://127.0.0.1/remote.git")
    host.env["GIT_SSH_VARIANT"] = "simple"
    host.env["GIT_SSH_COMMAND"] = f"echo >>{host.home}/tries; env -u LD_PRELOAD {sleep}; :"
    return sleep


def test_a_remote_that_hangs_is_given_up_once_for_all_who_wait(world):
    host = world.link()
    sleep = hang(host)
    # libfaketime does not speed up this program's timer.
    shim = host.home / "timeout"
    shim.write_text(f'#!/bin/sh\nshift 3\nexec {shutil.which("timeout")} 1 "$@"\n')
    shim.chmod(0o755)
    host.env["PATH"] = f"{host.home}:{host.env['PATH']}"
    host.env["FAKETIME"] += " x100"
    host.env["FAKETIME_DONT_FAKE_MONOTONIC"] = "0"
    with host.holding(".remote"):
        ticks = [host.start("reeve-sync", "-C", host.path, "all") for _ in range(3)]
        waits = [f"/proc/{each.pid}/fd" for each in ticks]
        wait_for(lambda: all(".remote" in host.call("ls", "-l", fd).stdout for fd in waits), "all")
    for each in ticks:
        assert "did not end within 60 s" in each.communicate(timeout=60)[1]
    assert (host.home / "tries").read_text() == "\n"
    wait_for(lambda: not is_alive(sleep), "SSH to end")


def test_a_stop_does_not_wait_for_a_poll_that_hangs_or_for_what_it_left(world):
    host = world.link(
        {**component("actor", "sleep 100", "execute", on={"changed": ["x"]}), "arm/actor": ""}
    )
    host.tick()
    host.push({"x": "new"})
    host.sync()
    sleep, pid = hang(host), host.home / "pid"
    # As SSH leaves a master behind for its next connection.
    master = f"setsid sh -c 'echo $$ >{pid}; exec sleep 100' >/dev/null 2>&1 &"
    host.env["GIT_SSH_COMMAND"] = f"{master} {host.env['GIT_SSH_COMMAND']}"
    world.skip(1)
    job = host.start("reeve", "job", "actor")
    wait_for(lambda: is_alive(sleep) and pid.exists() and pid.read_text(), "the poll")
    try:
        host.git("rm", "-q", "arm/actor")
        assert job.wait(30) == 0
    finally:
        os.kill(int(pid.read_text()), signal.SIGKILL)
    assert host.outcomes("actor") == ["disarmed"]
    assert not is_alive(sleep)


@pytest.mark.parametrize("lost", ["mirror", "state"])
def test_a_lost_mirror_or_state_is_rebuilt_from_the_remote(world, lost):
    host = world.link({**drafter(), **HOURLY})
    [made] = propose(host)
    host.push(flagged("one"))
    world.skip(31)
    host.tick()
    record = world.git("rev-parse", "reeve/proposals")
    shutil.rmtree(getattr(host, lost))
    with world.outage():
        host.tick(status=1)
    host.sync("fetch")
    host.sync("publish")
    host.tick()
    assert world.git("rev-parse", "reeve/proposals") == record
    assert (host.states(), host.texts()) == ({made["id"]: "open"}, ["one"])
    assert len(host.runs("audit")) == (lost == "mirror")
    assert host.health("audit") == "ok"


def test_a_mirror_lost_before_its_receipts_were_pushed_sends_nothing_again(world):
    host = world.link()
    host.push(flagged("one"))
    refuse = 'read -r _ new _; git log -1 --format=%s "$new" | grep -qv Receipts'
    hook = world.hook("pre-receive", refuse)
    host.reeve("send", status=1)
    hook.unlink()
    shutil.rmtree(host.state)
    assert "reeve trust --new-ledger" in host.reeve("send", status=1).stderr
    host.reeve("trust", "--new-ledger")
    host.push(flagged("two"))
    host.tick(status=1)
    assert (host.outbox(), host.texts()) == ({"one": "unknown", "two": "sent"}, ["one", "two"])


def test_lock_files_that_a_kill_left_in_the_mirror_stop_nothing(world):
    host = world.link(drafter())
    [made] = propose(host)
    world.git("pack-refs", "--all", bare=host.mirror)
    for space in ("heads", "remotes/origin", "agreed"):
        for name in ("main", "reeve/ledger", made["branch"]):
            (host.mirror / "refs" / space / name).parent.mkdir(parents=True, exist_ok=True)
            (host.mirror / "refs" / space / f"{name}.lock").touch()
    (host.mirror / "packed-refs.lock").touch()
    world.git("branch", "-D", made["branch"])
    host.push(flagged("one"))
    host.tick()
    assert (host.states(), host.texts()) == ({made["id"]: "refused"}, ["one"])


def test_the_mirror_is_packed_weekly_and_keeps_what_is_needed(world):
    host = world.link(drafter())
    [made] = propose(host)
    host.reeve("refuse", made["id"], "-m", "No")
    host.push({"notes.txt": "rewritten"})
    host.sync()
    rewritten = host.git("rev-parse", "HEAD")
    host.git("commit", "-q", "--amend", "-m", "Again")
    host.git("push", "-qf", "origin", "main")
    litter = world.git("hash-object", "-w", "--stdin", bare=host.mirror, input="litter")
    world.skip(6 * 24 * 60)
    host.sync()
    assert not list((host.mirror / "objects/pack").glob("*.pack"))
    world.skip(100 * 24 * 60)
    host.sync()
    assert world.git("count-objects", bare=host.mirror).startswith("0 objects")
    world.git("cat-file", "-e", litter, bare=host.mirror, status=1)
    world.git("cat-file", "-e", rewritten, bare=host.mirror)
    host.reeve("reopen", made["id"])
    assert world.branches() == [made["branch"]]


def test_a_changed_ledger_on_the_remote_stops_the_sender_until_trust(world):
    host, ref = world.link(), "refs/heads/reeve/ledger"
    foreign = world.git("commit-tree", "-m", "Mine", "-p", ref, f"{ref}^{{tree}}")
    for sent, fault in enumerate([(ref, foreign), (ref, f"{ref}~2"), ("-d", ref)]):
        world.git("update-ref", *fault)
        host.push(flagged(f"item-{sent}"))
        assert "the remote's ledger" in host.reeve("send", status=1).stderr
        if sent == 2:
            host.sync(status=1)
            world.skip(6)
            host.tick(status=1)
            host.hear("remote", "the remote's ledger")
        assert len(host.texts()) == sent
        host.reeve("trust")
        host.reeve("send")
    assert host.texts() == ["item-0", "item-1", "item-2"]


def test_a_removal_on_the_remote_stops_a_run_at_its_own_next_poll(world):
    host, phone = world.link(ACTOR), world.clone()
    host.tick()
    # The poll is due 15 s after the last fetch, so a faster clock brings it sooner.
    fast = {**host.env, "FAKETIME": host.env["FAKETIME"] + " x5"}
    flight = Flight(host, "actor", env={**fast, "FAKETIME_DONT_FAKE_MONOTONIC": "0"})
    phone.push({"arm/actor": None})
    assert "arm/actor is not on main" in flight.ends("disarmed")["cause"]
    host.tick()
    host.hear("actor is now disarmed")


def test_a_removal_counts_even_when_the_list_of_hosts_is_gone(world):
    host, phone = world.link(ACTOR), world.clone()
    flight = Flight(host, "actor")
    world.git("branch", "-D", "reeve/hosts")
    phone.push({"arm/MASTER": None})
    host.sync("fetch", status=1)
    flight.ends("disarmed")


def test_a_removal_between_two_messages_stops_the_batch(world):
    with WebServer() as web:
        host, phone = world.link(), world.clone()
        channels = (host.path / "policies/channels.yaml").read_text()
        items = {f"outbox/{id}.txt": item(id, channel="chat", to=None) for id in "abc"}
        chat = f'chat: {{kind: webhook, url: "{web.url}"}}\n'
        host.push({"policies/channels.yaml": channels + chat, **items})
        web.script(lambda _: phone.push({"arm/sender": None}))
        host.reeve("send", status=1)
        assert phone.outbox() == {"a": "sent", "b": "flagged", "c": "flagged"}
        phone.reeve("arm", "sender")
        host.tick()
        assert [request.json["text"].strip() for request in web.requests] == ["a", "b", "c"]


def test_the_lease_runs_out_with_an_alarm_and_what_was_due_runs_once_after(world):
    host = world.link({**ACTOR, **HOURLY})
    host.push(flagged("one"))
    flight = Flight(host, "actor")
    with world.outage():
        host.reeve("send", status=1)
        assert host.alarms() == []
        path = host.home / ".config/reeve/hosts" / host.state.name / "lease"
        lease = json.loads(path.read_text())
        path.with_name("aged").write_text(json.dumps({**lease, "read": lease["read"] - 300}))
        path.with_name("aged").rename(path)
        assert "not been read for 5 minutes" in flight.ends("disarmed")["cause"]
        world.skip(31)
        host.tick(status=1)
        host.hear("remote", "not been read for 5 minutes")
        assert (host.runs("audit"), host.texts()) == ([], [])
    for _ in range(2):
        host.tick()
    host.hear('"remote" has cleared')
    assert (host.outcomes("audit"), host.texts()) == (["ok"], ["one"])


def test_ticks_an_hour_apart_raise_no_alarm(world):
    host, phone = world.link(HOURLY), world.clone()
    world.skip(31)
    for _ in range(2):
        host.tick()
        world.skip(30)
        assert host.alarms() == []
        assert not phone.reeve("watch").stdout
        world.skip(30)
    assert (host.outcomes("audit"), host.told()) == (["ok", "ok"], [])
    world.skip(5)
    phone.reeve("watch", status=1)
    host.hear("the host has stopped ticking")
    with world.outage():
        assert "unreachable" in phone.reeve("watch", status=1).stdout


def test_disarm_pushes_or_fails_loudly_from_the_host_and_from_a_clone(world):
    host, phone = world.link(ACTOR), world.clone()
    with world.outage():
        assert "STILL ARMED" in phone.reeve("disarm", "actor", status=1).stderr
        assert is_armed(host)
        said = host.reeve("disarm", "actor", status=1).stderr
        assert "stopped on this host, but STILL ARMED on the remote" in said
    host.run("actor", outcome="disarmed")
    for machine in (host, phone):
        machine.reeve("arm", "actor")
        host.sync("fetch")
        assert is_armed(host)
        machine.reeve("disarm", "actor")
        assert "arm/actor" not in world.git("ls-tree", "-r", "main")
        assert machine.git("rev-parse", "HEAD") == world.git("rev-parse", "main")
        assert not machine.git("status", "-s")
    host.reeve("arm", "actor")
    with world.outage():
        assert "MAY BE ARMED" in phone.reeve("disarm", "actor", status=1).stderr


def test_a_removal_that_is_committed_but_not_pushed_stops_it(world):
    host, phone = world.link(ACTOR), world.clone()
    phone.push({"notes.txt": "meanwhile"})
    host.commit({"arm/actor": None})
    host.run("actor", outcome="disarmed")
    assert "this checkout still removes arm/actor" in host.reeve("arm", "actor", status=1).stderr
    assert not is_armed(host)
    host.git("reset", "-q", "--hard", "origin/main")
    assert not is_armed(host)
    host.reeve("arm", "actor")
    assert is_armed(host)


def test_the_daemon_wakes_by_push_and_by_hook_and_rests_in_an_outage(world):
    host, phone = world.link(), world.clone()
    world.git("config", "reeve.office", host.path)
    host.reeve("-C", world.bare, "trust", "--hooks")
    trace = world.folder / "trace"
    trace.touch()
    # So slow a clock that no poll comes. A hook finds the host only as the host's own user.
    slow = {"FAKETIME": host.env["FAKETIME"] + " x0.2", "FAKETIME_DONT_FAKE_MONOTONIC": "0"}
    daemon = host.start("reeve", "daemon", env={**host.env, **slow, "GIT_TRACE": str(trace)})
    phone.git("config", "remote.origin.receivepack", f"HOME={host.home} git-receive-pack")

    def fetches():
        return trace.read_text().count("built-in: git fetch")

    wait_for(fetches, "the first sync")
    phone.push(flagged("one"))
    wait_for(lambda: host.texts() == ["one"], "the hook to wake it")
    (world.bare / "hooks/post-receive").unlink()
    host.push(flagged("two"))
    wait_for(lambda: host.texts() == ["one", "two"], "the push to wake it")
    wait_for(lambda: phone.outbox() == {"one": "sent", "two": "sent"}, "the receipts")
    with world.outage():
        before = fetches()
        host.reeve("wake")
        wait_for(lambda: fetches() > before, "a fetch")
        time.sleep(0.5)
        assert fetches() - before <= 4
    daemon.send_signal(signal.SIGTERM)
    assert daemon.wait(30) == 0


def test_the_daemon_polls_and_ends_at_once_while_the_remote_hangs(world):
    host = world.link()
    sleep = hang(host)
    host.git("remote", "set-url", "origin", world.bare)
    host.env["FAKETIME"] += " x15"
    daemon = host.start("reeve", "daemon", env={**host.env, "FAKETIME_DONT_FAKE_MONOTONIC": "0"})
    wait_for((host.state / "mirror.git/refs/agreed/reeve/beats").exists, "the first sync")
    host.git("remote", "set-url", "origin", "ssh://127.0.0.1/remote.git")
    wait_for(lambda: is_alive(sleep), "a poll")
    daemon.send_signal(signal.SIGTERM)
    assert daemon.wait(30) == 0
    wait_for(lambda: not is_alive(sleep), "SSH to end")
