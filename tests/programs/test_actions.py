"""Typed actions: the gate, their parameters, at most once, the forbidden list and going live."""

import json
import os
import signal
import sys
import urllib.parse
from pathlib import Path

import pytest

from support import wait_for
from support.acting import action, armed, ask, effects, link, lose_state, policy, problems
from support.clocked import clocked_office
from support.flight import HOLD, Flight, draft
from support.office import component, item
from support.sender import keep_secret, send, states
from support.web import DROP, HANG, Reply, WebServer

CARD = "[A-Z]+-[0-9]{1,6}"
ACTIONS = {
    "move": {"card": CARD, "to": ["todo", "doing", "ready"]},
    "estimate": {"hours": {"min": 1, "max": 40}, "count": "number"},
    "tag": {"word": r"[^ ]+"},
}
NEVER_READY = [{"channel": "board", "action": "move", "params": {"to": "ready"}, "why": "deploys"}]


def move(number=1, to="doing", key=None):
    return action("move", card=f"OPS-{number}", to=to, key=key)


def declare(office, web, **keys):
    board = {"kind": "webhook", "url": f"{web.url}/api", "actions": ACTIONS, **keys}
    office.commit(
        policy("channels", {"board": board, "mail": {"kind": "maildir", "path": "~/sent"}})
    )


def hire(office, *actions, **keys):
    office.commit(armed("mover", ask(*actions), channels=["board"], **keys))


def cards(web):
    return [int(each.json["params"]["card"][4:]) for each in web.requests if each.path == "/api"]


@pytest.fixture
def web(office):
    with WebServer() as server:
        declare(office, server)
        yield server


EFFECTS = {
    "change": "echo 2 >/desk/a.txt\n",
    "message": draft(),
    "action": ask(move()),
    "forbidden": ask(move(to="ready")),
}


def test_the_gate_for_each_tier(office, web):
    office.commit(policy("forbidden", NEVER_READY))
    for name, script in EFFECTS.items():
        office.hire("reader", f"{script}echo read", tier="read", reads=["a.txt"])
        assert "tier: read" in office.run("reader", outcome="rejected")["cause"], name
    everything = EFFECTS["change"] + draft() + ask(move(), move(2, "ready"))
    powers = {"writes": ["a.txt"], "channels": ["mail", "board"]}
    office.hire("drafter", everything, **powers)
    assert effects(office, office.run("drafter")) == ["open"] * 4
    office.hire("mover", everything, tier="execute", **powers)
    office.run("mover", outcome="disarmed")
    assert not web.requests

    tip = office.commit({"arm/mover": ""})
    assert effects(office, office.run("mover")) == ["open", "open", "open", "performed"]
    assert cards(web) == [1] and not office.sent()
    assert office.git("rev-parse", "main") == tip


def test_each_kind_of_parameter_arrives_typed_and_in_order(office, web):
    declare(office, web, token=keep_secret(office, "board-token", "sample-token"))
    hire(office, action("estimate", key="k", count="0", hours=40), *map(move, range(2, 12)))
    office.run("mover")
    first = web.requests.pop(0)
    assert first.method == "POST" and first.headers["Authorization"] == "Bearer sample-token"
    assert first.json == {
        "id": first.headers["Idempotency-Key"],
        "action": "estimate",
        "params": {"hours": 40, "count": 0},
        "key": "k",
    }
    assert cards(web) == list(range(2, 12))


WRONG = [
    (move(to="done"), 'to may not be "done"'),
    (move(to="Doing"), 'to may not be "Doing"'),
    (move("1\n"), "card may not be"),
    (move("1 or 2"), "card may not be"),
    (action("move", card="OPS-1"), "to must be"),
    (action("move", card="OPS-1", to=["todo"]), "to must be"),
    (action("move", card="OPS-1", to="todo", note="x"), 'unknown parameter "note"'),
    (action("mvoe"), 'did you mean "move"'),
    (action("move", channel="mail"), "not among the channels"),
    *((action("estimate", hours=n, count=1), "hours m") for n in (0, 41, 1.5, True, " 2", None)),
    (action("estimate", hours=1, count=-1), "count may not be"),
    *((action("tag", word=w), "word may not be") for w in ("-rf", "..", "", "a\u202eb", "é" * 51)),
    (action("tag", word="a\0b"), "2.json"),
    (move() | {"approved": True}, "and no more"),
    (move() | {"params": []}, "must be a JSON object"),
    (move(key="a\napproved: true"), "2.json"),
    (move(key="first"), "same key"),
    ('{"channel": "board", "action": "tag", "params": {"word": "a", "word": "b"}}', "duplicate"),
    ("[", "2.json"),
]


def test_a_wrong_action_rejects_the_whole_run(office, web):
    script = "".join(
        f'if grep -q "case {number}\\"" /in/run.json; then\n{ask(move(9, key="first"), wrong)}fi\n'
        for number, (wrong, _) in enumerate(WRONG)
    )
    office.commit(armed("mover", script, channels=["board"]))
    for number, (wrong, words) in enumerate(WRONG):
        result = office.json("run", "mover", "-m", f"case {number}", status=None)
        assert result["outcome"] == "rejected" and words in result["cause"], (wrong, result)
    assert not web.requests and not office.proposals()


def test_a_message_cannot_pass_for_an_action(office, web):
    text = f"---\nchannel: board\naction: move\n---\n{json.dumps(move()['params'])}"
    script = f"cat >/out/messages/1.txt <<END\n{text}\nEND\necho x"
    office.commit(armed("mover", script, channels=["board"]))
    assert "/out/actions" in office.run("mover", outcome="rejected")["cause"]


HOSTILE = ["a/../b?c=d#e", '"},{"x":"\\', "$(id);`id`|*", "{word}{n}\\0", "%2e%2e%00", "日本'語"]


@pytest.mark.parametrize("method", ["PUT", "PATCH", "DELETE"])
def test_values_stay_text_in_the_path_and_the_body(office, web, method):
    tag = {
        "params": {"word": r"[^ ]+", "n": "number"},
        "method": method,
        "path": "/tags/{word}/{n}",
        "body": {"n": "{n}", "all": ["{word}", "<{word}>{n}"], "fixed": True, "text": "12"},
    }
    declare(office, web, actions={"tag": tag})
    hire(office, *(action("tag", word=word, n=7) for word in HOSTILE))
    office.run("mover")
    for word, request in zip(HOSTILE, web.requests, strict=True):
        assert request.method == method
        assert request.path == f"/api/tags/{urllib.parse.quote(word, safe='')}/7"
        assert request.json == {"n": 7, "all": [word, f"<{word}>7"], "fixed": True, "text": "12"}


def test_a_path_goes_before_the_query_of_the_url(office, web):
    actions = {"tag": {"params": {"word": ["a"]}, "path": "/tags?name={word}"}}
    declare(office, web, url=f"{web.url}/api/?v=2", actions=actions)
    hire(office, action("tag", word="a"))
    office.run("mover")
    assert web.requests[0].path == "/api/tags?name=a&v=2"


def test_values_stay_whole_arguments(office):
    note = (
        "import sys, json; print(json.dumps([*sys.argv[2:], input()]), file=open(sys.argv[1], 'a'))"
    )
    board = {
        "kind": "command",
        "run": [sys.executable, "-Sc", note, "~/calls"],
        "actions": {"tag": {"params": {"word": r"[^ ]+"}, "args": ["{word}", "--as={word}"]}},
    }
    office.commit(policy("channels", {"board": board}))
    hire(office, *(action("tag", word=word) for word in HOSTILE))
    office.run("mover")
    for word, line in zip(HOSTILE, (office.home / "calls").read_text().splitlines(), strict=True):
        *arguments, body = json.loads(line)
        assert arguments == [word, f"--as={word}"]
        assert json.loads(body)["params"] == {"word": word}


def test_an_action_is_performed_once_for_ever(office, web):
    hire(office, move(1, key="a"), move(2), move(2))
    office.run("mover")
    hire(office, move(3, key="a"), move(2), move(1, key="b"))
    assert effects(office, office.run("mover")) == ["done", "done", "performed"]
    lose_state(office)
    assert effects(office, office.run("mover")) == ["done"] * 3
    assert cards(web) == [1, 2, 1]
    assert office.outbox() == {} and office.alarms() == []
    office.git("branch", "-D", "reeve/ledger")
    assert "ledger" in office.run("mover", outcome="failed")["cause"]
    assert cards(web) == [1, 2, 1]


def test_each_mail_may_call_for_the_same_action(office, web):
    hire(office, move(), each="inbox")
    for name in "ab":
        office.receive(name, f"From: bo@example.test\nMessage-ID: <{name}@example.test>\n\nHi\n")
    office.run("mover")
    assert cards(web) == [1, 1]


def test_what_did_not_leave_is_tried_by_the_next_run(office, web):
    hire(office, move(1), move(2), move(3))
    web.script(Reply(), Reply(503))
    result = office.run("mover", outcome="failed")
    assert "503" in result["cause"] and effects(office, result) == ["performed"]
    office.run("mover")
    assert cards(web) == [1, 2, 2, 3]
    assert web.requests[1].json["id"] == web.requests[2].json["id"] != web.requests[3].json["id"]


@pytest.mark.parametrize("answer", [DROP, Reply(500), Reply(422)], ids=["lost", "500", "422"])
def test_what_failed_or_may_have_left_waits_for_a_retry(office, web, answer):
    hire(office, move(1), move(2))
    web.script(answer)
    office.run("mover", outcome="failed")
    assert cards(web) == [1] and ("mover", "failing") in office.alarms()
    lose_state(office)
    cause = office.run("mover", outcome="failed")["cause"]
    assert cards(web) == [1, 2]
    office.reeve("outbox", "retry", cause.split("reeve outbox retry ")[1])
    assert effects(office, office.run("mover")) == ["performed", "done"]
    assert cards(web) == [1, 2, 1]


def descendants(pid):
    children = [int(n) for n in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return [each for child in children for each in (child, *descendants(child))]


def sender_of(guard):
    everyone = descendants(guard.pid)
    return next(n for n in everyone if Path(f"/proc/{n}/comm").read_text() == "reeve-send\n")


@pytest.mark.parametrize("victim", ["guard", "worker", "sender"])
def test_a_kill_during_an_unanswered_post_repeats_nothing(office, web, victim):
    hire(office, move(1), move(2), move(3))
    web.script(Reply(), HANG)
    guard = office.start("reeve", "run", "mover")
    wait_for(lambda: len(web.requests) == 2, "the second action")
    worker, sender = descendants(guard.pid)[0], sender_of(guard)
    os.kill({"guard": guard.pid, "worker": worker, "sender": sender}[victim], signal.SIGKILL)
    guard.communicate(timeout=60)
    assert guard.returncode != 0
    wait_for(
        lambda: "running already" not in office.reeve("run", "mover", status=1).stderr, "a run"
    )
    assert "unknown" in office.run("mover", outcome="failed")["cause"]
    assert cards(web) == [1, 2, 3]


@pytest.mark.parametrize("victim", ["guard", "sender"])
@pytest.mark.parametrize("step", ["Claim", "Receipts"])
def test_a_kill_at_the_claim_or_the_receipt_loses_and_repeats_nothing(office, web, step, victim):
    hire(office, move(1), move(2))
    bare = link(office)
    hook = bare / "hooks/post-receive"
    hook.write_text(
        f"#!/bin/sh\ngit log -1 --format=%s reeve/ledger | grep -q {step} && mkdir held || exit 0\n"
        "timeout 60 sh -c 'until [ -e go ]; do sleep 0.02; done'\n"
    )
    hook.chmod(0o755)
    guard = office.start("reeve", "run", "mover")
    wait_for((bare / "held").exists, "the push")
    os.kill(guard.pid if victim == "guard" else sender_of(guard), signal.SIGKILL)
    (bare / "go").touch()
    guard.communicate(timeout=60)
    assert cards(web) == ([] if step == "Claim" else [1])
    wait_for(
        lambda: "running already" not in office.reeve("run", "mover", status=None).stderr, "a run"
    )
    assert effects(office, office.run("mover")) == ["done", "done"]
    assert cards(web) == [1, 2]


@pytest.mark.parametrize("switch", ["mover", "MASTER"])
def test_disarming_between_two_actions_stops_the_second(office, web, switch):
    hire(office, move(1), move(2))
    web.script(lambda _: office.git("rm", "-q", f"arm/{switch}") and None)
    result = office.run("mover", outcome="disarmed")
    assert cards(web) == [1] and effects(office, result) == ["performed"]
    office.git("commit", "-qm", "Stop")
    office.reeve("arm", switch)
    office.run("mover")
    assert cards(web) == [1, 2]


def test_so_does_disarming_on_the_remote(office, web):
    hire(office, move(1), move(2))
    phone = office.home / "phone"
    office.git("clone", "-q", link(office), phone)
    office.git("rm", "-q", "arm/mover", cwd=phone)
    office.git("commit", "-qm", "Stop", cwd=phone)
    web.script(lambda _: office.git("push", "-q", cwd=phone) and None)
    office.run("mover", outcome="disarmed")
    assert cards(web) == [1]


def test_losing_the_remote_stops_the_second_and_logs_the_first(office, web):
    hire(office, move(1), move(2))
    bare = link(office)
    web.script(lambda _: bare.rename(office.home / "away") and None)
    assert effects(office, office.run("mover", outcome="failed")) == ["performed"]
    (office.home / "away").rename(bare)
    office.run("mover")
    assert cards(web) == [1, 2]


def test_forbidding_between_two_actions_stops_the_second(office, web):
    hire(office, move(1), move(2), move(3, "ready"))
    web.script(
        lambda _: office.commit({"a.txt": "any commit"}) and None,
        lambda _: office.commit(policy("forbidden", NEVER_READY)) and None,
    )
    office.run("mover", outcome="rejected")
    assert cards(web) == [1, 2]


def test_forbidding_during_the_run_counts(office, web):
    office.commit(armed("mover", HOLD + ask(move(to="ready")), channels=["board"], scratch="keep"))
    flight = Flight(office, "mover")
    office.commit(policy("forbidden", NEVER_READY))
    flight.release().ends("rejected")
    assert not web.requests


def test_a_forbidden_action_is_performed_once_merged(office, web):
    office.commit(policy("forbidden", NEVER_READY) | {"arm/sender": ""})
    hire(office, move(1, "ready"), move(2, "ready"))
    office.run("mover")
    first, second = sorted(office.proposals("open"), key=lambda each: each["title"])
    assert first["title"] == "move card=OPS-1 to=ready on board"
    assert "Never unattended: deploys" in office.reeve("show", first["id"]).stdout
    assert send(office) == {} and not web.requests
    office.git("merge", "-q", first["branch"])
    office.reeve("refuse", second["id"], "-m", "No")
    assert states(send(office)) == {first["id"]: "sent"}
    office.commit({"policies/forbidden.yaml": None})
    assert effects(office, office.run("mover")) == ["approved", "refused"]
    assert cards(web) == [1]


def test_a_decision_counts_after_a_withdrawal_too(office, web):
    office.commit(policy("forbidden", NEVER_READY) | {"arm/sender": ""})
    hire(office, move(1, "ready", key="k"))
    office.run("mover")
    office.commit(armed("mover", "echo '[\"k\"]' >/out/withdrawn.json; echo x", channels=["board"]))
    office.run("mover")
    hire(office, move(1, "ready", key="k"))
    office.run("mover")
    office.reeve("approve", office.proposals("open")[0]["id"])
    send(office)
    office.commit({"policies/forbidden.yaml": None})
    office.run("mover")
    assert cards(web) == [1]


def test_what_was_performed_is_not_proposed_once_it_is_forbidden(office, web):
    hire(office, move(1, "ready"))
    office.run("mover")
    office.commit(policy("forbidden", NEVER_READY))
    assert effects(office, office.run("mover")) == ["done"]


@pytest.mark.parametrize(
    ("entry", "proposed"),
    [
        ({}, 4),
        ({"action": "move"}, 2),
        ({"action": "move", "params": {"to": ["ready", "todo"], "card": "OPS-2"}}, 1),
        ({"action": "tag", "params": {"word": "LIVE"}}, 1),
        ({"action": "estimate", "params": {"hours": 7}}, 1),
    ],
)
def test_what_an_entry_leaves_out_matches_anything(office, web, entry, proposed):
    office.commit(policy("forbidden", [{"channel": "board", **entry}]))
    more = action("tag", word="Live"), action("estimate", hours="07", count=1)
    hire(office, move(1, "ready"), move(2, "todo"), *more)
    office.run("mover")
    assert (len(office.proposals()), len(web.requests)) == (proposed, 4 - proposed)


def test_a_forbidden_list_that_could_not_match_stops_the_execute_tier(office, web):
    hire(office, move())
    for rules, words in [
        ({"channel": "board"}, "write a list"),
        (["board"], "forbidden.yaml:1"),
        ([{"channel": "bord"}], 'did you mean "board"'),
        ([{"channel": "mail"}], "no actions"),
        ([{"channel": "board", "action": "mov"}], 'did you mean "move"'),
        ([{"channel": "board", "params": {"to": "ready"}}], "action"),
        ([{"channel": "board", "action": "move", "params": {"too": "x"}}], 'did you mean "to"'),
        ([{"channel": "board", "action": "move", "params": {"to": "redy"}}], "may not be"),
        ([{"channel": "board", "action": "move", "params": {"to": []}}], "needs a value"),
        ([{"repo": "inbox"}], "not a git source"),
        ([{"repo": "inbox", "channel": "board"}], 'unknown key "channel"'),
    ]:
        assert words in problems(office, policy("forbidden", rules)), rules
    office.hire("drafter", "echo fine")
    assert "forbidden.yaml" in office.reeve("run", "mover", status=1).stderr
    office.run("drafter")
    assert not web.requests


def test_two_step_needs_the_persons_own_flag(office, web):
    declare(office, web, two_step=True)
    hire(office, move())
    office.run("mover")
    [proposal] = office.proposals("open")
    office.git("merge", "-q", proposal["branch"])
    office.commit({"arm/sender": ""})
    assert states(send(office)) == {proposal["id"]: "draft"} and not web.requests
    path = office.path / f"outbox/{proposal['id']}.txt"
    office.commit({path: path.read_text().replace("---\n", "---\napproved: true\n", 1)})
    send(office)
    assert cards(web) == [1]


def test_a_persons_own_action_is_checked_too(office, web):
    def written(to):
        text = json.dumps(move(to=to)["params"])
        return item(text, channel="board", action="move", to=None, subject=None)

    office.commit({"outbox/a.txt": written("todo"), "outbox/b.txt": written("x"), "arm/sender": ""})
    assert states(send(office, status=1)) == {"a": "sent", "b": "held"}


def test_the_hourly_cap_stops_a_runaway_with_an_alarm(tmp_path):
    with clocked_office(tmp_path) as office, WebServer() as web:
        board = {"kind": "webhook", "url": f"{web.url}/api", "actions": ACTIONS}
        phone = {"kind": "webhook", "url": f"{office.web.url}/alarm"}
        office.commit(policy("channels", {"board": board, "phone": phone}))
        hire(office, *map(move, range(5)), max_effects=3)
        office.run("mover", outcome="failed")
        office.tick(status=None)
        assert any("max_effects" in text for text in office.told()), office.told()
        office.at("06:59").run("mover", outcome="failed")
        assert cards(web) == [0, 1, 2]
        office.at("07:01").run("mover")
        assert cards(web) == [0, 1, 2, 3, 4]


def test_a_channels_rate_fails_the_run(office, web):
    declare(office, web, rate="1/1h")
    hire(office, move(1), move(2))
    assert "rate" in office.run("mover", outcome="failed")["cause"]
    assert cards(web) == [1]


def test_simulating_and_going_live(office, web):
    office.commit(policy("forbidden", NEVER_READY))
    script = ask(move(1), move(2, "ready"))
    office.hire("mover", script, tier="execute", channels=["board"], simulate=True)
    office.run("mover", outcome="simulated")
    would = ["would perform: move card=OPS-1 to=doing on board", "would propose: move card=OPS-2"]
    assert all(line in office.reeve("log").stdout for line in would)
    assert not web.requests and not office.proposals()

    shown = office.reeve("arm", "mover").stdout
    for words in ("60 times an hour", "to=todo|doing|ready", 'except {"to":["ready"]}', *would):
        assert words in shown
    assert shown.index("1 run") < shown.index("Armed mover")
    assert office.git("status", "--porcelain") == ""
    office.reeve("check")
    office.run("mover")
    assert cards(web) == [1]


def test_a_dry_run_does_nothing(office, web):
    office.hire("mover", ask(move()), tier="execute", channels=["board"])
    assert "not been simulated" in office.reeve("arm", "mover").stdout
    assert "would perform" in office.reeve("run", "mover", "--dry-run").stdout
    assert not web.requests


def test_status_puts_the_greatest_reach_first(office, web):
    office.commit(
        policy("sources", {"site": {"kind": "git", "path": "~/site"}})
        | component("a-drafter", "true", channels=["board"])
        | armed("b-idle", "true")
        | armed("c-mover", "true", channels=["board"])
        | armed("d-pusher", "true", repo="site", push="generated")
        | armed("e-holder", "true", secrets=["key"])
    )
    names = [each["name"][0] for each in office.json("status", status=None)["components"]]
    assert names == list("edcba")


def test_check_rejects_arming_that_can_do_nothing(office, web):
    said = problems(
        office,
        armed("rehearser", "true", simulate=True)
        | component("drafter", "true")
        | {"arm/drafter": "", "arm/nobody": ""},
    )
    assert all(f"arm/{name}:1" in said for name in ("rehearser", "drafter", "nobody"))


def test_check_rejects_actions_that_are_not_typed(office):
    for actions, words in [
        ("[move]", "write actions as"),
        ("{Move: {}}", "cannot name an action"),
        ("{a: [x]}", "write the parameters"),
        ("{a: {X: [y]}}", "cannot name a parameter"),
        ("{a: {x: []}}", "no choices"),
        ("{a: {x: }}", "takes a list"),
        ("{a: {x: '('}}", "takes a list"),
        ("{a: {x: '.*'}}", "free text"),
        ("{a: {x: '[a-z ]+'}}", "free text"),
        ("{a: {x: {min: 2, max: 1}}}", "max"),
        ("{a: {params: {x: [y]}, path: 'cards'}}", "starts with /"),
        ("{a: {params: {x: [y]}, path: '/{z}'}}", "{z} is not"),
        ("{a: {params: {x: [y]}, body: {k: ['{z}']}}}", "{z} is not"),
        ("{a: {params: {x: [y]}, body: {k: {x}}}}", "in quotes"),
        ("{a: {params: {x: [y]}, method: GET}}", "method"),
        ("{a: {params: {x: [y]}, args: [y]}}", 'unknown key "args"'),
    ]:
        rule = f"board: {{kind: webhook, url: 'http://127.0.0.1:1', actions: {actions}}}\n"
        assert words in problems(office, {"policies/channels.yaml": rule}), actions
    for actions, words in [
        ("{comment: {text: [a]}}", 'not "comment"'),
        ("{label: {name: [a]}}", "write it as"),
        ("{state: {state: [done]}}", "open and closed"),
    ]:
        forge = "forge: gitea, url: 'http://127.0.0.1:1', repo: a/b, token: t"
        rule = f"board: {{kind: issues, {forge}, actions: {actions}}}\n"
        assert words in problems(office, {"policies/channels.yaml": rule}), actions


def test_the_triangle_counts_the_new_ways_out(office, web):
    git = {"kind": "git", "path": "~/site"}
    sources = {"inbox": {"kind": "maildir", "path": "~/inbox"}, "site": git}
    model = {"api": "openai", "url": web.url, "model": "sample"}
    office.write(
        policy("sources", sources | {"open": git | {"path": "~/open", "public": True}})
        | policy("models", {"default": model})
    )

    def agent(keys):
        return {"agents/a.md": "---\n" + keys.replace("; ", "\n") + "\n---\nHelp.\n"}

    for keys, way in [
        ("tier: execute; each: inbox; channels: [board]", "action move"),
        ("tier: execute; each: inbox; channels: [board]; simulate: true", "action move"),
        ("tier: draft; sources: [inbox]; repo: site", "pushes to site"),
        ("tier: draft; sources: [site]; repo: open", "pushes to open"),
        ("tier: execute; repo: site; channels: [board]", "action move"),
    ]:
        assert f"outbound   {way}" in problems(office, agent(keys)), keys
    for keys in [
        "tier: draft; each: inbox; channels: [board]",
        "tier: execute; reads: [a.txt]; channels: [board]",
        "tier: execute; repo: site; push: generated",
        "tier: read; sources: [inbox]; repo: site",
    ]:
        office.write(agent(keys))
        office.reeve("check")
    office.write(agent("tier: execute; each: inbox; channels: [board]"))
    office.write(policy("forbidden", [{"channel": "board"}]))
    office.reeve("check")


def test_issues_on_a_stand_in_for_github(office, web):
    actions = {"unlabel": {"label": ["on hold"]}, "state": {"state": ["closed"]}}
    token = keep_secret(office, "tracker-token", "sample-token")
    board = {"kind": "issues", "forge": "github", "url": web.url, "repo": "a/b", "token": token}
    office.commit(policy("channels", {"board": board | {"actions": actions}}))
    hire(
        office,
        action("unlabel", issue=1, label="on hold"),
        action("state", issue=2, state="closed"),
    )
    issue = Reply(body={"labels": [{"name": "On hold"}]})
    web.script(issue, Reply(502))
    office.run("mover", outcome="failed")
    assert [each.method for each in web.requests] == ["GET", "DELETE"]
    web.script(issue, Reply(204, ""), Reply(body={"pull_request": {}}))
    assert "is a pull request" in office.run("mover", outcome="failed")["cause"]
    assert [(each.method, each.path) for each in web.requests[3:]] == [
        ("DELETE", "/api/v3/repos/a/b/issues/1/labels/On%20hold"),
        ("GET", "/api/v3/repos/a/b/issues/2"),
    ]
