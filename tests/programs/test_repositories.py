"""Git sources, and proposals and pushes in another repository."""

import base64
import json

import pytest

from support.acting import Site, armed, effects, link, lose_state, policy, problems
from support.flight import HOLD, Flight, draft
from support.office import Office, component
from support.sender import everything_written, keep_secret
from support.web import Reply, WebServer

EDIT = "echo 2 >/desk/prices/list.txt; echo edited"
APPEND = "echo more >>/desk/prices/list.txt; echo edited"


@pytest.fixture
def site(office):
    return Site(office)


@pytest.fixture(params=[True, False], ids=["bare", "checked-out"])
def either(office, request):
    return Site(office, bare=request.param)


def look(office, script):
    office.hire("reader", script, tier="read", sources=["site"])
    return office.run("reader")["report"]


def propose(office):
    office.hire("editor", EDIT, repo="site")
    office.run("editor")
    [proposal] = office.proposals("open")
    return proposal


def states(office):
    return [each["state"] for each in office.proposals()]


def test_a_source_is_a_tree_with_its_commits_and_branches(office, site):
    site.person("push", "-q", "origin", "main:old")
    tip = site.commit({"index.html": None, "é.txt": "x"}, 'Zoë\'s "change"\n\nWhy.')
    site.commit({"new.txt": "x"}, "Unmerged", branch="topic/a")
    before = site.heads()
    assert look(office, "cd /in/site/tree; find . -type f | sort; ! touch x").split() == [
        "./prices/list.txt",
        "./é.txt",
    ]
    newest, oldest = json.loads(look(office, "cat /in/site/commits.json"))
    assert (newest["commit"], newest["subject"]) == (tip, 'Zoë\'s "change"')
    assert newest["message"].endswith("Why.\n") and oldest["author"] == "Sample Owner"
    branches = json.loads(look(office, "cat /in/site/branches.json"))
    merged = {each["name"]: each["merged"] for each in branches}
    assert merged == {"main": True, "old": True, "topic/a": False}
    assert site.heads() == before

    site.declare(branch="topic/a")
    assert look(office, "cat /in/site/tree/new.txt").strip() == "x"


def test_the_tree_follows_a_rewritten_branch_and_no_link(office, site):
    site.commit({"gone.txt": "x"})
    assert "gone.txt" in look(office, "ls /in/site/tree")
    site.person("reset", "-q", "--hard", "HEAD~")
    (site.work / "link").symlink_to(office.home / ".gitconfig")
    site.person("add", "link")
    site.person("commit", "-qm", "Link")
    site.person("push", "-qf", "origin", "main")
    report = look(office, "ls /in/site/tree; cat /in/site/tree/link || true")
    assert "gone.txt" not in report and "Sample Owner" not in report


def test_long_lists_say_that_they_are_cut(office, site):
    commit = "commit refs/heads/long\ncommitter A <a@example.test> {} +0000\ndata 0\n"
    site.git("fast-import", "--quiet", input="".join(commit.format(n) for n in range(1, 1002)))
    site.declare(branch="long")
    assert "commits.json has only the newest 1000" in look(office, "cat /in/site/truncated")
    assert len(json.loads(look(office, "cat /in/site/commits.json"))) == 1000


def test_a_dead_source_is_blind(office, site):
    look(office, "echo seen")
    office.hire("editor", EDIT, repo="site")
    for keys, words in [
        ({"branch": "absent"}, "absent"),
        ({"min_items": 2}, "min_items"),
        ({"path": "~/nowhere"}, "git fetch failed"),
    ]:
        site.declare(**keys)
        for name in ("reader", "editor"):
            assert words in office.run(name, outcome="blind")["cause"]
    site.declare(max_age="1d")
    office.set_clock("2040-01-01 00:00:00")
    assert "max_age" in office.run("reader", outcome="blind")["cause"]
    site.declare()
    site.path.rename(office.home / "moved")
    office.run("reader", outcome="blind")


def test_a_token_is_sent_and_is_in_no_log(office):
    token = "p(a)%_1-sample"
    coded = base64.b64encode(f"ada:{token}".encode()).decode()
    with WebServer() as web:
        web.default = Reply(403, f"no {token}", {"Content-Type": "text/plain"})
        login = {"user": "ada", "token": keep_secret(office, "site-token", token)}
        office.commit(
            policy("sources", {"site": {"kind": "git", "url": f"{web.url}/a.git", **login}})
        )
        office.hire("reader", "echo x", tier="read", sources=["site"])
        assert "403" in office.run("reader", outcome="blind")["cause"]
        assert web.requests[0].headers["Authorization"] == f"Basic {coded}"
    written = everything_written(office)
    assert token.encode() not in written and coded.encode() not in written


def test_check_rejects_what_cannot_work(office, site):
    for keys, words in [
        ({"url": "ext::sh"}, "url"),
        ({"url": "--upload-pack=x"}, "url"),
        ({"url": "http://git.example.test/a"}, "url"),
        ({"url": "https://a:b@git.example.test/a"}, "url"),
        ({}, "either url or path"),
        ({"path": "~/a", "token": "t"}, "https://"),
        ({"path": "~/a", "branch": "reeve/ledger"}, "cannot be that branch"),
        ({"url": "https://git.example.test/a", "forge": "gitea", "token": "t"}, "OWNER/NAME"),
    ]:
        assert words in problems(office, policy("sources", {"site": {"kind": "git", **keys}})), keys
    site.declare()
    for branch in ("HEAD", "a:main", "-f", "a..b", "proposal/a", "reeve/ledger", "refs/heads/main"):
        assert "cannot be that branch" in problems(office, armed("a", "", repo="site", push=branch))
    assert "push needs" in problems(office, armed("a", "", push="b"))
    assert "push needs" in problems(office, component("a", "", repo="site", push="b"))
    assert "each" in problems(office, armed("a", "", each="site"))
    never = [{"repo": "site", "branch": "refs/heads/main"}]
    assert "cannot be that branch" in problems(office, policy("forbidden", never))


@pytest.mark.parametrize("how", ["merge", "squash", "approve"])
def test_a_proposal_is_approved_there(office, either, how):
    proposal = propose(office)
    assert proposal["repo"] == "site" and either.price(proposal["branch"]) == "2"
    assert either.price() == "1" and office.git("branch", "--list", "proposal/*") == ""
    office.run("editor")
    assert "+2" in office.reeve("show", proposal["id"]).stdout
    either.commit({"index.html": "Moved on\n"})
    if how == "approve":
        office.reeve("approve", proposal["id"])
    else:
        either.merge(proposal["branch"], squash=how == "squash")
    assert states(office) == ["approved"]
    assert either.price() == "2" and either.git("show", "main:index.html") == "Moved on"
    assert set(either.heads()) == {"main", "reeve/proposals"}
    assert either.person("status", "--porcelain") == ""


def test_a_refusal_reaches_the_next_run_and_can_be_undone(office, either):
    proposal = propose(office)
    office.reeve("refuse", proposal["id"], "-m", "Too dear")
    assert proposal["branch"] not in either.heads()
    lose_state(office)
    office.hire("editor", f"({EDIT}) >/dev/null; cat /in/history.json", repo="site")
    assert "Too dear" in office.run("editor")["report"]
    assert states(office) == ["refused"]
    office.reeve("reopen", proposal["id"])
    assert states(office) == ["open"] and either.price(proposal["branch"]) == "2"

    either.git("branch", "-D", proposal["branch"])
    assert states(office) == ["refused"]
    office.run("editor")
    assert proposal["branch"] not in either.heads()


def test_lost_state_or_an_outage_refuses_nothing(office, site):
    proposal = propose(office)
    away = site.path.rename(office.home / "away")
    assert states(office) == ["open"]
    away.rename(site.path)
    lose_state(office)
    office.run("editor")
    assert office.proposals("open") == [proposal]


def test_a_tick_reads_decisions(office, site):
    site.merge(propose(office)["branch"])
    office.set_clock("2040-01-01 00:00:00")
    office.reeve("tick", status=None)
    assert set(site.heads()) == {"main", "reeve/proposals"}


def test_a_refused_push_fails_and_the_next_run_publishes(office, site):
    hook = site.path / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho closed today\nexit 1\n")
    hook.chmod(0o755)
    office.hire("editor", EDIT, repo="site")
    assert "closed today" in office.run("editor", outcome="failed")["cause"]
    hook.unlink()
    office.run("editor")
    assert site.price(office.proposals("open")[0]["branch"]) == "2"


def test_the_gate_holds_there_and_messages_stay_at_home(office, site):
    for script, keys in [
        ("echo x >/desk/CLAUDE.md", {}),
        ("echo x >/desk/index.html", {"writes": ["prices/**"]}),
        (EDIT, {"tier": "read"}),
        (draft(attach="index.html"), {"channels": ["mail"]}),
    ]:
        office.hire("editor", f"{script}\necho x", repo="site", **keys)
        office.run("editor", outcome="rejected")
    assert set(site.heads()) == {"main"}
    office.hire("editor", f"{draft()}{EDIT}; echo private", repo="site", channels=["mail"])
    office.run("editor")
    assert {each["repo"] for each in office.proposals("open")} == {None, "site"}
    assert "private" not in site.git("log", "--all", "-p")


def test_a_second_source_for_the_repository_leaves_its_proposals_alone(office, site):
    site.person("push", "-q", "origin", "main:live")
    proposal = propose(office)
    git = {"kind": "git", "path": site.path}
    office.commit(policy("sources", {"site": git, "live": git | {"branch": "live"}}))
    office.hire("reader", "echo seen", tier="read", sources=["live"], repo="live")
    office.run("reader")
    assert office.proposals() == [proposal]
    office.hire("other", EDIT, repo="live")
    assert "one branch" in office.run("other", outcome="blind")["cause"]
    assert office.proposals() == [proposal]


def test_what_another_office_added_to_the_record_is_kept(office, site, tmp_path):
    first = propose(office)
    other = Office(tmp_path / "other").init()
    other.commit(policy("sources", {"site": {"kind": "git", "path": site.path}}))
    other.hire("stranger", "echo new >/desk/index.html; echo edited", repo="site")
    other.run("stranger")
    theirs = site.heads()["reeve/proposals"]
    office.hire("second", "echo new >/desk/about.html; echo edited", repo="site")
    office.run("second")
    site.git("merge-base", "--is-ancestor", theirs, "reeve/proposals")
    assert states(office) == ["open"] * 3 and first in office.proposals()
    assert sum(name.startswith("proposal/") for name in site.heads()) == 3


def test_a_record_that_both_sides_wrote_is_not_overwritten(office, site):
    proposal = propose(office)
    ours = site.heads()["reeve/proposals"]
    theirs = site.git("commit-tree", "-m", "Another's", f"{ours}^{{tree}}")
    site.git("branch", "-f", "reeve/proposals", theirs)
    assert "someone else wrote reeve/proposals" in office.run("editor", outcome="blind")["cause"]
    assert site.heads()["reeve/proposals"] == theirs
    site.git("branch", "-D", "reeve/proposals")
    office.run("editor")
    site.git("merge-base", "--is-ancestor", ours, "reeve/proposals")
    assert [each["id"] for each in office.proposals("open")] == [proposal["id"]]


def test_a_push_moves_only_its_branch(office, either):
    before = either.heads()
    office.hire("pusher", APPEND, tier="execute", repo="site", push="generated", max_effects=2)
    office.run("pusher", outcome="disarmed")
    assert "would push" in office.reeve("run", "pusher", "--dry-run").stdout
    assert either.heads() == before
    assert "push to generated in site" in office.reeve("arm", "pusher").stdout
    assert effects(office, office.run("pusher")) == ["pushed"]
    office.run("pusher")
    assert "max_effects" in office.run("pusher", outcome="failed")["cause"]
    assert either.price("generated").split() == ["1", "more", "more"]
    assert either.heads() == before | {"generated": either.git("rev-parse", "generated")}


@pytest.mark.parametrize("branch", ["main", "generated"])
def test_a_push_never_loses_a_persons_commit(office, site, branch):
    office.commit(armed("pusher", HOLD + APPEND, repo="site", push=branch, scratch="keep"))
    flight = Flight(office, "pusher")
    theirs = site.commit({"index.html": "Theirs\n"}, branch=branch)
    flight.release().ends("failed")
    assert site.heads()[branch] == theirs
    Flight(office, "pusher").release().ends("ok")
    assert site.git("rev-parse", f"{branch}~") == theirs


@pytest.mark.parametrize("change", ["disarm", "forbid", "redirect"])
def test_a_change_on_the_remote_during_the_run_stops_the_push(office, site, change):
    keys = {"repo": "site", "scratch": "keep"}
    office.commit(armed("pusher", HOLD + EDIT, push="main", **keys))
    link(office)
    before = site.heads()
    flight = Flight(office, "pusher")
    office.git("clone", "-q", office.home / "remote.git", office.home / "phone")
    office.path = office.home / "phone"
    office.commit(
        {
            "disarm": {"arm/pusher": None},
            "forbid": policy("forbidden", [{"repo": "site"}]),
            "redirect": armed("pusher", HOLD + EDIT, push="other", **keys),
        }[change]
    )
    office.git("push", "-q")
    flight.release().ends("disarmed" if change == "disarm" else "rejected")
    assert site.heads() == before


@pytest.mark.parametrize("spelling", ["{}", "file://{}/"])
def test_a_forbidden_push_is_a_proposal_under_any_name(office, site, spelling):
    alias = {"kind": "git", "url": spelling.format(site.path)}
    office.commit(
        policy("sources", {"site": {"kind": "git", "path": site.path}, "alias": alias})
        | policy("forbidden", [{"repo": "site", "branch": "main", "why": "deploys"}])
        | armed("pusher", EDIT, repo="alias", push="main")
        | armed("other", EDIT, repo="alias", push="generated")
    )
    assert effects(office, office.run("pusher")) == ["open"] and site.price() == "1"
    assert effects(office, office.run("other")) == ["pushed"]


@pytest.mark.parametrize("has_remote", [False, True])
def test_repo_may_not_name_the_office_by_any_spelling(office, has_remote):
    office.hire("writer", draft() + "echo x", channels=["mail"])
    office.run("writer")
    place = link(office) if has_remote else office.path / ".git"
    (office.home / "alias").symlink_to(place)

    def git(*words):
        return office.git("--git-dir", place, *words)

    git("branch", "bare", git("commit-tree", "-m", "No rules", git("mktree")))
    git("symbolic-ref", "refs/heads/other-name", "refs/heads/main")
    git("config", "receive.denyCurrentBranch", "ignore")
    for url, branch, push in [
        (place, "main", "main"),
        (f"file://{place}", "bare", "main"),
        ("~/alias", "bare", "other-name"),
        ("~/alias", "bare", "heads/main"),
        (place, "bare", None),
    ]:
        office.commit(
            policy("sources", {"site": {"kind": "git", "url": url, "branch": branch}})
            | component("reader", "echo an office may be read", tier="read", sources=["site"])
            | armed(
                "pusher", "echo x >/desk/a; echo x", repo="site", **({"push": push} if push else {})
            )
        )
        if has_remote:
            office.git("push", "-q")
        moved = ("for-each-ref", "--no-merged=bare", "refs/heads/[mhpo]*", "refs/heads/[hp]*/**")
        before = git(*moved), git("rev-parse", "reeve/proposals")
        assert "is an office" in office.run("pusher", outcome="blind")["cause"]
        assert (git(*moved), git("rev-parse", "reeve/proposals")) == before
    office.run("reader")
    assert len(office.proposals()) == 1
