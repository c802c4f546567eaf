"""Machines that share nothing but a remote."""

import os
import random
import shlex
import time

import pytest

from support.office import component, item
from support.remote import LOCAL, drafter, make_world
from support.web import WebServer

ROUNDS = int(os.environ.get("REEVE_RACES", "2"))


@pytest.fixture
def world(tmp_path):
    with make_world(tmp_path) as made:
        yield made


def audit(name="audit", **keys):
    return component(name, "echo fine", "read", schedule="30 * * * *", **keys)


def test_a_second_host_is_refused_and_left_as_it_was(world):
    assert (
        "first add forge: or remote:" in world.host.reeve("trust", "--name", "a", status=1).stderr
    )
    host, second = world.link(), world.clone("second")
    before = world.git("for-each-ref"), second.git("for-each-ref"), second.git("config", "-l")
    assert "--take-over" in second.reeve("trust", status=1).stderr
    assert "lower-case" in second.reeve("trust", "--name", "A/b", status=1).stderr
    assert "does not host" in second.tick(status=1).stderr
    assert before == (
        world.git("for-each-ref"),
        second.git("for-each-ref"),
        second.git("config", "-l"),
    )
    assert not list(second.home.glob(".config/reeve/hosts/*"))
    assert not list(second.home.glob(".local/state/reeve/*"))
    assert "trust a new clone" in host.reeve("trust", "--name", "attic", status=1).stderr
    host.tick()


def test_taking_over_and_taking_back_repeat_nothing(world):
    first = world.link({**audit(), **drafter()})
    second = world.clone("second")
    [made] = first.run("writer")["effects"]
    first.push({"outbox/one.txt": item("one")})
    world.skip(31)
    first.tick()
    first.push({"outbox/two.txt": item("two")})

    second.reeve("trust", "--take-over")
    assert "taken over" in first.tick(status=1).stderr
    first.hear("remote", "another machine has taken over")
    first.run("audit", outcome="disarmed")
    first.reeve("trust", status=1)
    assert second.states() == {made["id"]: "open"}
    assert second.outbox() == {"one": "sent", "two": "held"}
    second.reeve("outbox", "retry", "two")
    second.reeve("refuse", made["id"], "-m", "No")
    second.tick()
    assert second.runs("audit") == []
    world.skip(60)
    second.tick()

    first.reeve("trust", "--take-over")
    first.push({"outbox/three.txt": item("three")})
    first.tick()
    second.tick(status=1)
    assert first.states() == {made["id"]: "refused"}
    assert (first.texts(), second.texts()) == (["one", "three"], ["two"])
    assert (first.outcomes("audit"), second.outcomes("audit")) == (["ok", "disarmed"], ["ok"])


def test_only_the_seated_primary_can_take_the_office_elsewhere(world):
    first, attic, second = world.link(), world.clone("attic"), world.clone("second")
    attic.reeve("trust", "--name", "attic")
    second.reeve("trust", "--take-over")
    second.push({"outbox/one.txt": item("one")})
    second.tick()
    for machine, refusal in ((first, "taken over"), (attic, "only the primary host")):
        machine.pull()
        machine.commit({"policies/office.yaml": LOCAL})
        assert refusal in machine.reeve("trust", status=1).stderr
        machine.tick(status=None)
    first.git("reset", "-q", "--hard", "HEAD~1")
    first.git("remote", "set-url", "origin", world.make_bare("other.git"))
    first.git("push", "-q", "origin", "main")
    assert "taken over" in first.reeve("trust", status=1).stderr
    assert [each.texts() for each in (first, attic, second)] == [[], [], ["one"]]


def test_a_named_hosts_proposals_reach_the_primary_and_decisions_come_back(world):
    script = "cat /in/history.json"
    host = world.link(drafter(keys="ab", host="attic"))
    attic = world.clone("attic")
    attic.reeve("trust", "--name", "attic")
    assert "runs on the host attic" in host.reeve("run", "writer", status=1).stderr
    a, b = attic.run("writer")["effects"]
    host.reeve("approve", a["id"])
    host.reeve("refuse", b["id"], "-m", "Too curt")
    attic.tick(status=None)
    assert "only the primary" in attic.reeve("send", status=1).stderr
    host.tick()
    assert (host.texts(), attic.texts()) == (["writer a"], [])
    assert [each["state"] for each in attic.run("writer")["effects"]] == ["approved", "refused"]
    assert world.branches() == []
    host.push(component("writer", script, host="attic"))
    assert "Too curt" in attic.run("writer")["report"]

    attic.reeve("reopen", b["id"])
    assert host.states()[b["id"]] == "open"
    attic.reeve("refuse", b["id"], "-m", "Still")
    assert host.states() == attic.states() == {a["id"]: "approved", b["id"]: "refused"}


def test_a_component_moves_between_hosts_and_each_watches_the_other(world):
    host, attic = world.link(audit()), world.clone("attic")
    host.push(audit("far", host="attic"))
    host.tick(status=1)
    host.hear("the host attic has never ticked")
    attic.reeve("trust", "--name", "attic")
    world.skip(31)
    attic.tick()
    host.tick()
    host.hear('"host" has cleared')
    host.push({**audit(host="attic"), **audit("far")})
    for minutes in (0, 30, 30):
        world.skip(minutes)
        attic.tick()
        host.tick()
    for machine in (host, attic):
        assert (machine.outcomes("audit"), machine.outcomes("far")) == (["ok"], ["ok"])
    assert (host.health("audit"), host.news()) == ("elsewhere", [])
    world.skip(61)
    attic.tick(status=1)
    host.hear("the host primary has stopped ticking")


@pytest.mark.parametrize("command", [("job", "audit"), ("send",)])
def test_a_takeover_between_a_fetch_and_its_claim_wins(world, command):
    first, second = world.link(audit()), world.clone("second")
    first.tick()
    first.push({"outbox/one.txt": item("one")})
    world.skip(31)
    first.sync("fetch")
    env = [f"{key}={value}" for key, value in second.env.items()]
    rise = shlex.join(["env", "-i", *env, "reeve", "-C", str(second.path), "trust", "--take-over"])
    first.git("config", "--global", "remote.origin.receivepack", f"{rise} >&2; git-receive-pack")
    assert first.call("sh", "-c", f"reeve {' '.join(command)} || echo lost").stdout == "lost\n"
    second.reeve("outbox", "retry", "one")
    second.tick()
    assert (first.runs("audit"), first.texts()) == ([], [])
    assert (second.outcomes("audit"), second.texts()) == (["ok"], ["one"])


def test_a_takeover_in_the_middle_of_a_batch_leaves_the_rest_unknown(world):
    with WebServer() as web:
        first, second = world.link(), world.clone("second")
        channels = (first.path / "policies/channels.yaml").read_text()
        items = {f"outbox/{id}.txt": item(id, channel="chat", to=None) for id in "ab"}
        chat = f'chat: {{kind: webhook, url: "{web.url}"}}\n'
        first.push({"policies/channels.yaml": channels + chat, **items})

        def take_over(_):
            second.reeve("trust", "--take-over")

        web.script(take_over)
        assert "taken over" in first.reeve("send", status=1).stderr
        second.tick(status=1)
        assert (second.outbox(), len(web.requests)) == ({"a": "unknown", "b": "unknown"}, 1)


def test_racing_hosts_never_run_a_slot_or_send_an_item_twice(world):
    names, chance = ("one", "two", "three"), random.Random(4)
    sitting = world.link({k: v for name in names for k, v in audit(name).items()})
    rising, phone = world.clone("second"), world.clone()
    hosts = sitting, rising
    for turn in range(ROUNDS):
        world.skip(60)
        phone.push({f"outbox/{turn}-{n}.txt": item(f"{turn}-{n}") for n in range(5)})
        tick = sitting.start("reeve", "tick")
        time.sleep(chance.uniform(0, 0.5))
        rising.reeve("trust", "--take-over")
        # What is held did not leave. What is unknown may have, and stays.
        for id, state in rising.outbox().items():
            if state == "held":
                rising.reeve("outbox", "retry", id)
        rising.tick(status=None)
        assert tick.wait(60) in (0, 1)
        sitting, rising = rising, sitting
    texts = hosts[0].texts() + hosts[1].texts()
    assert len(texts) == len(set(texts))
    for id, state in sitting.outbox().items():
        assert state == "unknown" or (state == "sent" and id in texts), (id, state)
    for name in names:
        slots = [run["started"][:13] for host in hosts for run in host.runs(name)]
        assert len(slots) == len(set(slots)) > 0
