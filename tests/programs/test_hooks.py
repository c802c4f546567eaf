"""The hooks, as `reeve init` and `reeve trust` install them and real git runs them."""

import os

import pytest

from support.office import Office, component
from support.remote import drafter, make_world

BROKEN = {"agents/typo.md": "---\ntier: read\nshedule: daily\n---\n"}
IN_A_CHECKOUT = ["post-commit", "post-merge", "pre-commit"]


@pytest.fixture
def fresh(tmp_path):
    office = Office(tmp_path / "home")
    office.call("reeve", "init", "--empty", office.path, cwd=office.home)
    return office


def installed(git_dir):
    paths = (git_dir / "hooks").iterdir()
    return sorted(path.name for path in paths if not path.suffix and os.access(path, os.X_OK))


def test_hooks_follow_the_committed_ones_and_never_replace_your_own(fresh):
    hooks = fresh.path / ".git/hooks"
    assert installed(hooks.parent) == IN_A_CHECKOUT
    mine = "#!/bin/sh\n# mine\n"
    (hooks / "post-merge").write_text(mine)
    new = "#!/bin/sh\n# new\n"
    fresh.commit({"hooks/pre-commit": new, "hooks/post-merge": new, "hooks/post-commit": None})
    fresh.write({"hooks/pre-commit": "#!/bin/sh\n# not committed\n"})
    assert "post-merge is your own" in fresh.reeve("trust").stdout
    assert installed(hooks.parent) == ["post-merge", "pre-commit"]
    assert (hooks / "pre-commit").read_text() == new
    fresh.commit({"hooks/post-merge": None})
    fresh.reeve("trust", "--hooks")
    assert (hooks / "post-merge").read_text() == mine


def test_a_clone_gets_hooks_without_becoming_a_host_unless_they_live_elsewhere(fresh):
    clone = fresh.home / "clone"
    fresh.git("clone", "-q", "--template=", "-c", "core.hooksPath=hooks", ".", clone)
    assert "core.hooksPath is set" in fresh.reeve("trust", "--hooks", cwd=clone).stdout
    assert not (clone / ".git/hooks").exists()
    fresh.git("config", "--unset", "core.hooksPath", cwd=clone)
    fresh.reeve("trust", "--hooks", cwd=clone)
    assert installed(clone / ".git") == IN_A_CHECKOUT
    assert "does not host" in fresh.reeve("tick", cwd=clone, status=1).stderr


def test_pre_commit_judges_what_is_staged(fresh):
    fresh.write(BROKEN)
    fresh.git("add", "-A")
    fresh.write(component("typo", "echo fine"))
    assert "agents/typo.md:3" in fresh.call("git", "commit", "-m", "Broken", status=1).stderr
    fresh.git("add", "-A")
    fresh.write(BROKEN)
    fresh.git("commit", "-m", "Sound")
    for words in (["-a"], ["agents/typo.md"]):
        assert "shedule" in fresh.call("git", "commit", "-m", "No", *words, status=1).stderr


def test_pre_commit_lets_a_stop_through_broken_rules_but_not_a_start(fresh):
    fresh.write(BROKEN)
    fresh.git("add", "-A")
    fresh.git("commit", "--no-verify", "-m", "Broken")
    fresh.commit({"arm/MASTER": None})
    fresh.commit({"arm/ALL.paused": ""})
    fresh.git("rm", "-q", "arm/ALL.paused")
    fresh.git("commit", "-m", "Resume", status=1)


def test_pre_receive_confines_the_bot_and_refuses_all_broken_rules_but_a_stop(tmp_path):
    with make_world(tmp_path) as world:
        host, phone = world.link(drafter()), world.clone()
        world.git("symbolic-ref", "HEAD", "refs/heads/master")
        host.reeve("trust", "--hooks", cwd=world.bare)
        world.git("config", "reeve.bot", "robot")
        assert installed(world.bare) == ["post-receive", "pre-receive"]
        host.run("writer")
        host.tick()

        def push(pusher, *refspecs, status=1):
            phone.env["REEVE_PUSHER"] = pusher
            return phone.call("git", "push", "origin", *refspecs, status=status).stderr

        phone.commit({"notes.txt": "fine"})
        for ref in ("main", "HEAD:refs/heads/other", "HEAD:refs/tags/v1"):
            assert "robot may write only" in push("robot", ref)
        assert "only robot may write" in push("ada", "+HEAD:reeve/ledger")
        assert "may not be deleted" in push("ada", ":main")
        push("ada", "main", f":{world.branches()[0]}", status=0)
        phone.commit(BROKEN)
        assert "agents/typo.md:3" in push("ada", "main")
        push("ada", "HEAD:refs/heads/draft", status=0)
        phone.commit({"arm/sender": None})
        push("ada", "main", status=0)
        world.git("config", "reeve.program", "/nowhere/reeve")
        phone.reeve("disarm", "MASTER")
        assert "arm/MASTER" not in world.git("ls-tree", "-r", "main")
