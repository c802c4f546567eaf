"""`reeve audit` answers from a fresh clone alone, and `check --diff` says who gains what."""

import time

import pytest

from support.approving import RULES_PATH, Team, letter
from support.github import GitHub
from support.office import RULES, component


@pytest.fixture(params=["branch", "signature", "forge"])
def team(request, tmp_path):
    if request.param != "forge":
        yield Team(tmp_path, request.param)
        return
    with GitHub(tmp_path / "forge") as github:
        yield Team(tmp_path, "forge", github)


def read(clone, *words):
    """Each switch and message, as (state, by)."""
    audit = clone.json("audit", *words)
    rows = audit["switches"] + audit["messages"]
    return {row.get("name") or row["id"]: (row["state"], row["by"]) for row in rows}


def days_on(days):
    return time.strftime("%F", time.gmtime(time.time() + days * 86400))


def test_a_clone_knows_who_approved_a_message_and_what_wrote_it(team):
    ada, proposal = team.ada, team.propose()
    sent = proposal["id"]
    ada.reeve("approve", sent)
    ada.reeve("arm", "mover", "--until", "3d")
    ada.push(letter("edited", to="b@example.test") | letter("draft", approved=None))
    assert len(team.send()) == 2
    changed = {f"outbox/{sent}.txt": None, "agents/clerk.md": ada.read("agents/clerk.md") + "New."}
    ada.push(changed)
    team.tom.push(letter("edited", to="c@example.test"))
    team.held()

    clone = team.clone("tom")
    rows = read(clone)
    assert [rows[name] for name in ("mover", sent, "edited", "draft")] == [
        (state, "ada") for state in ("armed", "sent", "sent", "draft")
    ]
    message = clone.json("audit", sent)
    assert (message["agent"], message["model"], message["proof"]) == (
        "clerk",
        "none",
        team.approval,
    )
    assert message["approved"] <= message["sent"]
    assert message["run"] in team.host.reeve("log").stdout
    instructions = clone.git("show", message["instructions"])
    assert "tier" in instructions and "New." not in instructions
    assert clone.json("audit", "draft")["approved"] is None
    assert f"{sent}  sent" in clone.reeve("audit").stdout

    assert read(clone, "--at", days_on(5))["mover"] == ("ended", "ada")
    assert read(clone, "--at", days_on(-1)) == {}
    assert "no message" in clone.reeve("audit", "--at", days_on(-1), sent, status=1).stderr
    assert "--at" in clone.reeve("audit", "--at", "soon", status=1).stderr


@pytest.mark.parametrize("team", ["signature", "forge"], indirect=True)
def test_it_shows_what_was_in_force_and_not_what_was_pushed(team):
    ada, tom, pause = team.ada, team.tom, "arm/clerk.paused"
    tom.push({"arm/early": ""})
    assert read(tom)["early"] == ("pending", "tom")
    ada.push({pause: "", "arm/early": None})
    team.olga.commit({"notes.txt": "x"})
    tom.push({"arm/mover": "", "arm/sender": "reason: mine", pause: None} | letter())
    team.held()
    team.olga.pull()
    team.olga.push()
    team.held()
    tom.pull()
    rows = read(tom)
    assert (rows["mover"], rows["a"]) == (("held", "tom"), ("held", "tom"))
    assert rows["clerk"] == ("paused", "ada")
    assert rows["sender"] == ("armed", "Sample Owner")

    for path in ("arm/mover", "outbox/a.txt", pause):
        ada.reeve("accept", path)
    team.held()
    tom.push(letter("b") | {"arm/MASTER": None})
    assert read(team.clone("tom")) == {
        "mover": ("armed", "ada"),
        "sender": ("armed", "Sample Owner"),
        "a": ("flagged", "ada"),
        "b": ("pending", "tom"),
    }


def test_it_looks_back_in_a_local_office(tmp_path):
    team = Team(tmp_path, "branch", remote=False)
    host = team.host
    host.set_clock(f"{days_on(2)} 12:00:00")
    host.reeve("arm", "mover")
    host.commit(letter(approved="false"))
    host.git("switch", "-qc", "flag")
    host.commit(letter())
    host.git("switch", "-q", "main")
    host.commit(letter(approved="false", to="other@example.test"))
    host.git("merge", "-q", "--no-edit", "flag")
    host.set_clock(f"{days_on(4)} 12:00:00")
    host.reeve("disarm", "mover")
    host.reeve("accept", "outbox/a.txt")

    clone = team.clone("tom")
    states = [
        {name: state for name, (state, _) in read(clone, "--at", days_on(days)).items()}
        for days in (1, 3, 5)
    ]
    assert [(each.get("mover"), each.get("a")) for each in states] == [
        (None, None),
        ("armed", "held"),
        (None, "flagged"),
    ]


def test_diff_names_the_powers_of_people_hosts_and_the_link(office):
    office.commit(component("mover", "", tier="execute") | {"arm/mover": "until: 2030-01-01\n"})
    people = RULES.replace("}", ", forge: ada}") + "  olga: {role: owner, forge: olga}\n"
    forge = "forge: {kind: gitea, url: 'https://git.example.test', repo: ada/office, token: bot}\n"
    alarms = "alarms: {channel: mail, ping: 'https://ping.example.test/private'}\n"
    office.write(component("mover", "", tier="execute", owner="olga", host="attic"))
    office.write({RULES_PATH: f"{people}{forge}{alarms}remote: origin\n", "arm/mover": ""})
    difference = office.json("check", "--diff", "HEAD")
    assert set(difference["gains"]) == {
        "ada: is ada on the forge",
        "olga: is olga on the forge",
        "olga: may approve and arm",
        "office: takes approval: forge as proof",
        "office: trusts the forge at https://git.example.test/ada/office.git",
        "office: gives the forge the secret bot",
        "office: trusts the remote origin",
        f"office: sends alarms by maildir at {office.home}/sent, to owner@example.test",
        "office: pings ping.example.test",
        "mover: owner olga approves its proposals",
        "mover: runs on the host attic",
        "mover: armed",
    }
    assert set(difference["loses"]) == {
        "office: takes approval: branch as proof",
        "mover: owner ada approves its proposals",
        "mover: armed until 2030-01-01T00:00:00Z",
    }
