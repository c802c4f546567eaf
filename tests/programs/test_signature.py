"""`approval: signature`: only an owner's key approves (P7)."""

import shutil

import pytest

from support import BUILD
from support.approving import RULES_PATH, Team, letter

CLIENT = "client@example.test"
SCRIPT = "agents/mover/run.sh"


@pytest.fixture
def local(tmp_path):
    return Team(tmp_path, "signature", remote=False)


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path, "signature")


def commit_signed(team, signer, files):
    team.host.commit(files)
    team.host.git(
        "-c",
        f"user.signingkey={team.key(signer)}",
        "commit",
        "-q",
        "--amend",
        "-nS",
        "-m",
        "Signed",
    )


def test_the_commands_sign(local):
    host = local.host
    host.reeve("arm", "mover")
    assert local.report() == "original"
    host.reeve("approve", local.propose()["id"])
    assert local.send() == [CLIENT]
    host.commit({SCRIPT: "echo changed"})
    assert local.report() == "original"
    assert ("office", "held") in host.alarms()
    host.reeve("accept", SCRIPT)
    assert local.report() == "changed"

    commit_signed(local, "ada", {"agents/mover.md": None})
    assert "mover" in dict(host.alarms())
    host.reeve("retire", "mover")
    assert "mover" not in dict(host.alarms())


def test_without_a_key_one_can_only_stop_things(local):
    host = local.host
    host.git("config", "--global", "--remove-section", "gpg")
    host.git("config", "--global", "--unset", "user.signingkey")
    tip = host.git("rev-parse", "main")
    assert "user.signingkey" in host.reeve("arm", "mover", status=1).stderr
    assert host.git("rev-parse", "main") == tip
    host.reeve("disarm", "sender")
    host.reeve("pause", "clerk", "--until", "3d")
    host.reeve("pause", "clerk")
    assert local.held() == set()


def test_another_key_approves_nothing(local):
    host = local.host
    host.commit(letter("unsigned"))
    for signer in ("tom", "stranger"):
        commit_signed(local, signer, letter(signer))
    commit_signed(local, "olga", {"arm/mover": ""} | letter("olga", to="olga@example.test"))
    # A good signature, under a tree that it was not made for.
    commit_signed(local, "ada", {"notes.txt": "x"})
    signed, tree = host.git("cat-file", "commit", "HEAD"), host.git("rev-parse", "HEAD^{tree}")
    host.commit(letter("moved"))
    forged = signed.replace(tree, host.git("rev-parse", "HEAD^{tree}")) + "\n"
    host.git(
        "reset", "-q", "--hard", host.git("hash-object", "-wt", "commit", "--stdin", input=forged)
    )

    items = {f"outbox/{name}.txt" for name in ("unsigned", "tom", "stranger", "moved")}
    assert local.held() == items | {"arm/mover"}
    assert local.send() == ["olga@example.test"]
    host.sign_with(local.key("olga"))
    assert "only its owner" in host.reeve("accept", "arm/mover", status=1).stderr
    assert "only its owner" in host.reeve("retire", "mover", status=1).stderr


def test_plain_git_approves_when_it_signs(local):
    host = local.host
    ways = {
        "merge -q --no-ff --no-edit -S {}": "flagged",
        "merge -q --squash {}; commit -q -S -m Squashed": "flagged",
        "cherry-pick -S {}": "flagged",
        "rebase -q -f -S main {}; switch -q main; merge -q --ff-only {}": "flagged",
        "merge -q --ff-only {}": "held",
        "merge -q --no-ff --no-edit {}": "held",
        "merge -q --no-ff -S -m Unnamed {}": "held",
    }
    for way, state in ways.items():
        proposal = local.propose()
        for command in way.split("; "):
            host.git(*command.format(proposal["branch"]).split())
        assert host.outbox()[proposal["id"]] == state, way
    assert local.send() == [CLIENT] * 4


def test_nobody_makes_themselves_an_owner(local):
    host, rules = local.host, local.host.read(RULES_PATH)
    for claim in (
        rules.replace("role: team", "role: owner"),
        rules.replace(local.public_key("olga"), local.public_key("stranger")),
        "people: {tom: {role: owner}}\napproval: branch\n",
    ):
        commit_signed(local, "tom", {RULES_PATH: claim, "arm/mover": f"# {len(claim)}\n"})
        for signer in ("tom", "stranger"):
            commit_signed(local, signer, letter(signer, key=len(claim)))
        assert local.held() == {RULES_PATH, "arm/mover", "outbox/tom.txt", "outbox/stranger.txt"}
    host.write({RULES_PATH: rules.replace(local.public_key("tom"), local.public_key("ada"))})
    assert "the key of ada already" in host.reeve("check", status=1).stdout


def test_approval_changes_by_the_proof_that_was_in_force(local):
    host, rules = local.host, local.host.read(RULES_PATH)
    commit_signed(local, "ada", {RULES_PATH: "people: {ada: {role: owner}}\n"})
    host.commit({"arm/mover": ""})
    host.commit({RULES_PATH: rules})
    host.commit({SCRIPT: "echo changed"})
    for _ in range(2):
        assert (local.held(), local.report()) == ({SCRIPT}, "original")
        local.lose_state()


def test_broken_rules_still_need_an_owner_to_mend_them(local):
    host, rules = local.host, local.host.read(RULES_PATH)
    commit_signed(local, "ada", {RULES_PATH: "people: [\n"})
    host.commit({RULES_PATH: rules})
    assert local.held() == {RULES_PATH}
    host.run("clerk", outcome="failed")
    host.reeve("accept", RULES_PATH)
    host.run("clerk")


def test_a_missing_ssh_keygen_approves_nothing_and_stops_no_switch(local):
    host, tools = local.host, local.folder / "bin"
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    commit_signed(local, "ada", letter())
    path, host.env["PATH"] = host.env["PATH"], f"{BUILD}:{tools}"
    assert "openssh-client" in host.reeve("send", status=1).stderr
    host.reeve("disarm", "sender", status=1)
    host.env["PATH"] = path
    assert local.send() == []
    host.reeve("arm", "sender")
    assert local.send() == [CLIENT]


def test_a_new_trust_is_the_cure_for_a_lost_key(local):
    host = local.host
    host.commit(host.edited(RULES_PATH, local.public_key("ada"), local.public_key("new")))
    host.sign_with(local.key("new"))
    host.reeve("accept", RULES_PATH, status=1)
    host.git("config", "--unset", "reeve.host")
    host.reeve("trust")
    host.reeve("arm", "mover")
    assert local.report() == "original"


@pytest.mark.parametrize("host_looks", [True, False])
def test_a_signed_pull_approves_only_the_owners_own_work(team, host_looks):
    ada, proposal = team.ada, team.propose()
    ada.git("fetch", "-q")
    ada.git("merge", "-q", "--no-ff", "--no-edit", f"origin/{proposal['branch']}")
    ada.commit({"arm/mover": ""})
    team.tom.push({SCRIPT: "echo changed"} | letter(to="tom@example.test"))
    if host_looks:
        team.held()
    ada.pull()
    ada.push()
    for _ in range(2):
        assert team.held() == {SCRIPT, "outbox/a.txt"}
        assert (team.report(), team.send()) == ("original", [CLIENT])
        team.lose_state()


def test_a_pull_hides_neither_an_acceptance_nor_a_removal(team):
    team.ada.push({"arm/mover": ""})
    team.olga.commit({"notes.txt": "x"})
    team.tom.push({"specs/a.md": "Work."})
    team.ada.reeve("accept", "specs/a.md")
    team.olga.pull()
    team.olga.push()
    assert team.held() == set()

    team.olga.commit({"notes.txt": "y"})
    team.tom.push({"arm/mover": None})
    team.tom.push({"arm/mover": ""})
    team.held()
    team.olga.pull()
    team.olga.push()
    team.lose_state()
    assert team.held() == {"arm/mover"}


def test_a_member_cannot_merge_an_owners_stale_work_over_the_branch(team):
    ada, tom = team.ada, team.tom
    tom.push({SCRIPT: "echo planted\n"})
    ada.pull()
    ada.commit({SCRIPT: "echo planted\n# tidied\n"})
    ada.git("push", "-q", "origin", "HEAD:tidy")
    tom.git("revert", "--no-edit", "HEAD")
    tom.push()
    assert team.held() == set()
    tom.git("fetch", "-q")
    tom.git("merge", "-q", "--no-edit", "-X", "theirs", "origin/tidy")
    tom.push()
    assert team.held() == {SCRIPT}


def test_a_clone_signs_although_a_held_rule_says_that_it_need_not(team):
    team.tom.push(team.tom.edited(RULES_PATH, "approval: signature", "") | {"specs/a.md": "Work."})
    assert team.held() == {RULES_PATH, "specs/a.md"}
    team.ada.git("config", "--global", "commit.gpgsign", "false")
    team.ada.reeve("accept", "specs/a.md")
    assert team.held() == {RULES_PATH}
