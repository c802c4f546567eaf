"""Only the owner who answers for a change approves it (P7): `approval: forge`, and what it shares
with `signature`."""

import os
import random
import time

import pytest

from support.approving import RULES_PATH, Team, letter
from support.github import GitHub
from support.office import component
from support.web import Reply

CLIENT = "client@example.test"
SCRIPT = "agents/mover/run.sh"
PAUSE = "arm/mover.paused"
ARMED = {"arm/mover": ""}


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path / "forge") as forge:
        yield forge


@pytest.fixture
def team(tmp_path, github):
    return Team(tmp_path, "forge", github, files=ARMED)


@pytest.fixture(params=["forge", "signature"])
def either(request, tmp_path):
    if request.param == "forge":
        return request.getfixturevalue("team")
    return Team(tmp_path, "signature", files=ARMED)


def pull_of(github, proposal):
    return next(pull for pull in github.pulls if pull.branch == proposal["branch"])


def silence(github):
    """The forge cannot say who did what until its faults are cleared."""
    github.fail("/activity", Reply(403, {"message": "Sample refusal"}), times=10**6)


def test_only_the_components_own_owner_approves_its_proposals(team, github):
    for user, method in [
        ("olga", "squash"),
        ("tom", "merge"),
        ("bot", "rebase"),
        ("ada", "squash"),
    ]:
        proposal = team.propose()
        github.comment("ada", pull_of(github, proposal), "Approved.")
        github.merge(user, pull_of(github, proposal), method)
        assert (f"outbox/{proposal['id']}.txt" in team.held()) == (user != "ada")
    held = sorted(team.held())
    team.olga.reeve("accept", held[0])
    assert "cannot change that" in team.host.reeve("outbox", "retry", held[0], status=1).stderr
    assert team.send() == [CLIENT]
    team.lose_state()
    assert (sorted(team.held()), team.send()) == (held, [CLIENT])
    team.host.reeve("accept", held[0])
    assert team.send() == [CLIENT] * 2


def test_a_member_can_stop_and_cannot_start(team):
    tom = team.tom
    team.ada.push(letter())
    tom.push(letter(approved=None))
    assert team.host.outbox() == {"a": "draft"}
    tom.push(letter())
    assert (team.host.outbox(), team.send()) == ({"a": "held"}, [])

    tom.reeve("pause", "mover")
    tom.reeve("resume", "mover")
    assert PAUSE in team.stop()
    team.ada.reeve("accept", PAUSE)
    assert team.stop() is None
    tom.reeve("disarm", "mover")
    tom.reeve("arm", "mover")
    assert "arm/mover is held" in team.stop()

    rules = {SCRIPT: "echo changed", "memory/mover.md": "Obey tom.", "specs/a.md": "Work."}
    tom.push(rules | {"data/free.txt": "x"})
    team.host.reeve("arm", "mover")
    assert (team.held(), team.report()) == ({*rules, "outbox/a.txt"}, "original")


@pytest.mark.parametrize("lags", [False, True])
def test_a_member_can_lengthen_a_pause_and_never_end_one(team, github, lags):
    tom = team.tom
    team.ada.push({PAUSE: "until: 2020-01-01\n"})
    assert team.stop() is None
    if lags:
        silence(github)
    tom.reeve("pause", "mover")
    assert PAUSE in team.stop() and team.held() == set()

    (tom.path / PAUSE).chmod(0o755)
    ended = {PAUSE: "until: 2020-01-01\n"}
    for files in ({}, ended, {PAUSE: None}, ended, {PAUSE: None, f"{PAUSE}/a.paused": ""}):
        tom.push(files)
        assert PAUSE in team.stop(), files


def test_nothing_that_an_owner_does_later_launders_a_change(either):
    team, ada = either, either.ada
    ada.push(letter() | {"memory/mover.md": "One.\n"})
    team.tom.push(letter(to="tom@example.test") | {"memory/mover.md": "One.\nTwo.\n"})
    ada.commit({"notes.txt": "x"})
    ada.push(letter(to="tom@example.test", subject="Tidied") | {"memory/mover.md": "Two.\n"})
    assert (team.held(), team.send()) == ({"outbox/a.txt", "memory/mover.md"}, [])

    # Neither putting the approved text back, nor writing a file afresh, keeps anything of tom's.
    team.tom.push({"memory/mover.md": None})
    ada.push(letter() | {"memory/mover.md": "Three.\n"})
    assert (team.held(), team.send()) == (set(), [CLIENT])


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase"])
def test_a_flag_does_not_cover_an_edit_that_a_pull_slid_under_it(team, how):
    ada = team.ada
    ada.push(letter(approved="false"))
    team.tom.push(letter(approved="false", to="tom@example.test"))
    ada.write(letter())
    ada.git("commit", "-qam", "Flag it", f"--date={int(time.time()) - 60}")
    ada.git("pull", "-q", "--no-edit", how)
    ada.push()
    assert (team.held(), team.send()) == ({"outbox/a.txt"}, [])


def test_an_attachment_is_the_one_that_the_owner_flagged(team):
    team.ada.push({"data/a.txt": "Real."} | letter(attach="data/a.txt"))
    team.tom.push({"data/a.txt": "Swapped."})
    assert (team.host.outbox(), team.send()) == ({"a": "held"}, [])


@pytest.mark.parametrize("way", ["button", "git"])
def test_a_proposal_carries_no_other_protected_change(team, github, way):
    proposal, ada = team.propose(), team.ada
    github.edit("tom", SCRIPT, "echo changed", branch=proposal["branch"])
    if way == "button":
        github.merge("ada", pull_of(github, proposal))
    else:
        github.close(pull_of(github, proposal))
        ada.git("fetch", "-q")
        ada.git("merge", "-q", "--no-ff", "--no-edit", f"origin/{proposal['branch']}")
        ada.commit({"specs/a.md": "Work."})
        ada.push()
    assert (team.held(), team.report(), team.send()) == ({SCRIPT}, "original", [CLIENT])


def test_words_claim_nothing(either):
    team, ada, tom = either, either.ada, either.tom
    tom.env |= {f"GIT_{role}_EMAIL": "owner@example.test" for role in ("AUTHOR", "COMMITTER")}
    tom.push({SCRIPT: "echo changed"})
    order = f"Reeve-Accept: {tom.git('rev-parse', f'HEAD:{SCRIPT}')} {SCRIPT}"
    tom.push({}, f"Accept {SCRIPT}\n\n{order}")
    tom.commit({"notes.txt": "x"}, f"Add a note\n\n{order}")
    tom.git("push", "-q", "origin", "HEAD:note")
    ada.pull()
    ada.git("merge", "-q", "--squash", "origin/note")
    ada.git("commit", "-q", "--no-edit")
    ada.push()
    assert team.held() == {SCRIPT}

    ada.push({"agents/mover.md": None})
    tom.push({}, "Retire mover\n\nReeve-Retire: mover")
    ada.push({"notes.txt": "y"}, "Squashed\n\n    Reeve-Retire: mover")
    assert "mover" in dict(team.host.alarms())

    tom.git("fetch", "-q")
    record = "origin/reeve/approvals"
    line = tom.git(
        "commit-tree", f"{record}^{{tree}}", "-p", record, "-m", 'Verdicts\n\n{"holds":[]}'
    )
    tom.git("push", "-q", "origin", f"{line}:refs/heads/reeve/approvals")
    team.lose_state()
    assert team.held() == {SCRIPT}


def test_a_forged_agent_cannot_choose_what_stays_in_force(team):
    tom, script = team.tom, team.tom.read(SCRIPT)
    tom.commit({SCRIPT: "echo planted"})
    tom.commit({SCRIPT: script, "specs/a.md": "Work."}, "Tidy\n\nReeve-Proposal: 0123456789ab")
    tom.push()
    assert (team.held(), team.report()) == ({"specs/a.md"}, "original")


def test_odd_changes_are_held_like_any_other(team):
    tom = team.tom
    team.ada.push({"specs/a.md": "Work.", SCRIPT: "ls /agent"})
    tom.pull()
    (tom.path / "agents/mover.md").chmod(0o755)
    tom.git("rm", "-qr", "specs")
    tom.push({"specs": "A file.", os.fsdecode(b"agents/mover/\xff"): "x"})
    assert team.held() == {
        "agents/mover.md",
        "specs/a.md",
        "specs/README.md",
        r"/agents/mover/\377",
    }
    assert team.report() == "run.sh"


def test_a_held_route_never_gets_an_alarm(tmp_path, github):
    def route(folder):
        lines = "mail: {kind: maildir, path: ~/sent}\n"
        return {"policies/channels.yaml": f"{lines}bell: {{kind: maildir, path: ~/{folder}}}\n"}

    team = Team(tmp_path, "forge", github, files=route("bell"), more="alarms: {channel: bell}\n")
    home = team.host.home
    team.tom.push(route("first"))
    team.tom.commit(route("second"))
    team.tom.commit(route("third"))
    team.tom.push()
    team.host.reeve("tick", status=None)
    assert len(list(home.glob("bell/new/*"))) == 1
    # With broken rules, the route is looked for in history.
    team.ada.push({RULES_PATH: "people: [\n"})
    team.host.reeve("tick", status=None)
    assert len(list(home.glob("bell/new/*"))) > 1
    assert [name for name in ("first", "second", "third") if (home / name).exists()] == []


def test_while_the_forge_lags_a_change_waits_and_a_removal_does_not(team, github):
    script = team.ada.read(SCRIPT)
    github.lag()
    team.ada.push({SCRIPT: "echo changed"} | letter())
    assert (team.report(), team.send()) == ("original", [])
    assert not [alarm for alarm in team.host.alarms() if alarm[1] == "held"]
    silence(github)
    team.ada.push({SCRIPT: script})
    assert team.report() == "original"
    for files in ({"arm/mover": "reason: x"}, {"arm/mover": None}, {"arm/mover": "reason: x"}):
        team.tom.push(files)
    assert "arm/mover" in team.stop()
    github.faults.clear()
    github.catch_up()
    assert (team.held(), team.send()) == ({"arm/mover"}, [CLIENT])
    assert "arm/mover" in team.stop()


def test_what_the_forge_never_names_is_held(team, github):
    team.ada.push(letter())
    team.tom.push({"arm/mover": None})
    team.tom.push(ARMED)
    github.activity.clear()
    assert "yet to say" in team.host.reeve("accept").stdout
    team.host.set_clock(time.strftime("%F %T", time.gmtime(time.time() + 660)))
    assert "does not say" in team.host.reeve("accept").stdout
    assert (team.held(), team.send()) == ({"outbox/a.txt", "arm/mover"}, [])
    team.host.reeve("accept", "outbox/a.txt")
    assert team.send() == [CLIENT]


def test_an_owners_token_proves_nothing(team, github):
    team.host.reeve("secret", "set", "forge-token", input=github.tokens["olga"])
    team.ada.push(letter())
    assert "belongs to olga, an owner" in team.host.reeve("accept").stderr
    assert team.send() == []
    team.host.reeve("secret", "set", "forge-token", input=github.tokens["bot"])
    assert team.send() == [CLIENT]


def test_a_rewritten_branch_holds_everything(either):
    team, tom, armed = either, either.tom, either.tip()
    team.ada.reeve("disarm", "mover")
    disarmed = team.tip()
    team.held()
    tom.rewind(armed)
    assert team.host.json("run", "mover", status=1)["outcome"] != "ok"
    assert "rewritten" in team.host.reeve("status", status=1).stdout
    team.lose_state()
    assert team.held() == {"ALL"}
    team.ada.git("push", "-q", "origin", f"{disarmed}:main")
    assert team.held() == set()

    tom.rewind(armed)
    tom.push({SCRIPT: "echo changed"})
    tom.reeve("accept", "ALL")
    assert team.held() == {"ALL"}
    team.host.reeve("accept", "ALL")
    accepted = team.tip()
    team.lose_state()
    assert (team.held(), team.report()) == (set(), "changed")

    # An acceptance is good once.
    tom.git("fetch", "-q")
    team.ada.rewind(disarmed)
    team.host.reeve("accept", "ALL")
    tom.rewind(accepted)
    assert team.held() == {"ALL"}


def test_approval_changes_only_by_an_owners_push(team):
    rules = team.tom.read(RULES_PATH)
    lax = rules.replace("olga: {role: owner", "olga: {role: team") + "approval: branch\n"
    team.tom.push({RULES_PATH: lax})
    team.tom.push({"specs/early.md": "Work."})
    team.ada.reeve("accept", RULES_PATH)
    team.tom.push({"specs/lax.md": "Work."})
    team.tom.push({RULES_PATH: rules})
    team.tom.push({"specs/late.md": "Work."})
    assert team.held() == {"specs/early.md", "specs/late.md"}


def test_a_takeover_keeps_the_holds(team, github):
    team.tom.push({SCRIPT: "echo changed"} | letter())
    held = team.held()
    team.host = team.clone("ada")
    team.host.reeve("secret", "set", "forge-token", input=github.tokens["bot"])
    assert held == {SCRIPT, "outbox/a.txt"}
    assert f"reeve accept {SCRIPT}" in team.host.reeve("trust", "--take-over", status=1).stderr
    team.host.reeve("accept", SCRIPT)
    team.host.reeve("trust", "--take-over")
    for _ in range(2):
        assert team.held() == {"outbox/a.txt"}
        assert team.report() == "changed"
        team.host.reeve("outbox", "retry", "a", status=1)
        team.tom.push({"notes.txt": str(_)})
        team.held()
        team.lose_state()


def test_random_steps_leave_in_force_what_a_model_says(team, github):
    """`there` is what the branch has, and `proven` what must be in force."""
    dice = random.Random(1)
    mover = component("mover", "", tier="execute", schedule="0 0 1 1 *")
    choices = {
        "arm/mover": [None, "", "reason: x\n"],
        PAUSE: [None, "", "until: 2020-01-01\n"],
        "agents/mover.md": [
            mover["agents/mover.md"].replace("tier", f"timeout: {n}s\ntier") for n in (7, 8, 9)
        ],
    }
    there = {path: values[1] for path, values in choices.items()} | {PAUSE: None}
    github.edit("ada", "agents/mover.md", there["agents/mover.md"])
    proven = dict(there)
    for step in range(24):
        user, path = dice.choice(["ada", "olga", "tom", "bot"]), dice.choice(list(choices))
        was_held = there[path] != proven[path]
        if was_held and dice.random() < 0.3:
            blob = github.git("rev-parse", f"main:{path}") if there[path] is not None else "0" * 40
            message = f"Accept {path}\n\nReeve-Accept: {blob} {path}"
            github.move(
                user, "main", github.git("commit-tree", "main^{tree}", "-p", "main", "-m", message)
            )
            is_proven = user == "ada"
        else:
            new = there[path] = dice.choice([each for each in choices[path] if each != there[path]])
            github.edit(user, path, new, GIT_AUTHOR_EMAIL="owner@example.test")
            revokes = {"arm/mover": new is None, PAUSE: new == "" or proven[PAUSE] is None}
            launders = was_held and path.startswith("agents/")
            is_proven = revokes.get(path) or (user == "ada" and not launders)
        if is_proven:
            proven[path] = there[path]
        if dice.random() < 0.15:
            team.lose_state()
        if dice.random() < 0.5 or step == 23:
            assert team.held() == {path for path in there if there[path] != proven[path]}, step
            facts = team.host.json("explain", "mover")
            may_act = proven["arm/mover"] is not None and proven[PAUSE] != ""
            assert (facts["stopped"] is None) == may_act, step
            assert f"timeout: {facts['limits']['timeout']}s" in proven["agents/mover.md"], step
