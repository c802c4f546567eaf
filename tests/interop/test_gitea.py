"""Pull requests, proof and the kill switch, against a real Gitea."""

import itertools

import pytest

from support import wait_for
from support.flight import HOLD, Flight
from support.gitea import gitea
from support.office import Office, component, item
from support.pulls import clerk, findings, id_of, item_of, reasons, recipients, states, writer
from support.web import WebServer

NUMBERS = itertools.count()
PEOPLE = "people:\n  tom: {role: team, forge: tom}\n"
MAIL = "mail: {kind: maildir, path: ~/sent}\n"


class Site:
    """A repository of its own on the shared server, and the office that it will hold."""

    def __init__(self, server, home):
        self.server, self.office, self.name = server, Office(home), f"office{next(NUMBERS)}"
        self.repo = f"ada/{self.name}"
        server.make_repository(self.name)
        login = server.git_url("ada", self.name).split("/ada/")[0]
        (self.office.home / ".git-credentials").write_text(login)
        self.office.git("config", "--global", "credential.helper", "store", cwd=self.office.home)

    def init(self, *words, token=None, status=0):
        office, token = self.office, token or self.server.bot_token
        office.reeve("secret", "set", "forge-token", input=token, cwd=office.home)
        words = ("init", "--empty", "office", "--forge", f"{self.server.url}/{self.repo}", *words)
        return office.reeve(*words, status=status, cwd=office.home).stderr

    def open(self, files, more=""):
        self.init()
        rules = (self.office.path / "policies/office.yaml").read_text()
        assert rules.count("\npeople:\n") == 1
        rules = rules.replace("\npeople:\n", f"\n{PEOPLE}") + more
        self.office.commit({"policies/office.yaml": rules, "policies/channels.yaml": MAIL, **files})
        self.office.git("push", "-q")
        self.until(lambda: len(self.office.json("status", status=None)["components"]))
        return self.office

    def propose(self, count=1):
        self.open(writer(count)).run("writer")
        return self.pulls()

    def api(self, user, method, path, body=None):
        return self.server.api(user, method, f"/repos/{self.repo}{path}", body)

    def pulls(self):
        found = []
        for page in itertools.count(1):
            if not (more := self.api("ada", "GET", f"/pulls?state=all&limit=50&page={page}")):
                return sorted(found, key=lambda pull: pull["number"])
            found += [pull | {"branch": pull["head"]["label"]} for pull in more]

    def branches(self):
        return self.office.git("ls-remote", "origin", "refs/heads/proposal/*").split()[1::2]

    def merge(self, user, pull, method="merge", **more):
        self.server.merge(user, self.name, pull["number"], method, **more)

    def close(self, pull):
        self.api("ada", "PATCH", f"/pulls/{pull['number']}", {"state": "closed"})

    def edit(self, user, path, text, branch="main", **more):
        self.server.edit(user, self.name, path, text, branch, **more)

    def until(self, condition):
        wait_for(lambda: self.office.reeve("tick", status=None) and condition(), "Reeve", 120)

    def until_outbox(self, wanted):
        self.until(lambda: self.office.outbox() == wanted)


def bot_token(server, scopes):
    words = ("-u", "bot", "-t", f"sample{next(NUMBERS)}", "--scopes", scopes, "--raw")
    return server.admin("admin", "user", "generate-access-token", *words).split()[-1]


@pytest.fixture(scope="module")
def server():
    with gitea() as forge:
        forge.bot_token = bot_token(forge, "write:repository,read:issue,read:user")
        yield forge


@pytest.fixture
def site(server, tmp_path):
    made = Site(server, tmp_path / "home")
    yield made
    made.office.close()


def test_every_merge_method_approves(site):
    methods = ("fast-forward-only", "merge", "squash", "rebase", "rebase-merge")
    pulls = site.propose(len(methods))
    site.api("ada", "PATCH", "", {"has_pull_requests": True, "allow_fast_forward_only_merge": True})
    assert {each["url"] for each in site.office.proposals()} == {p["html_url"] for p in pulls}
    for pull, method in zip(pulls, methods, strict=True):
        site.merge("ada", pull, method)
    site.until_outbox({id_of(pull["branch"]): "sent" for pull in pulls})
    assert recipients(site.office) == [f"c{n}@example.test" for n in range(1, 6)]
    assert set(states(site.office).values()) == {"approved"} and not site.branches()


def test_an_idle_poll_needs_no_git_and_a_push_is_still_seen(site, tmp_path):
    office, trace = site.open(writer()), tmp_path / "trace"

    def starts_git():
        office.call("strace", "-f", "-eexecve", "-o", trace, "reeve", "proposals")
        return "git-remote-http" in trace.read_text()

    wait_for(lambda: not starts_git(), "a poll without git")
    site.edit("ada", "prices.txt", "1\n")
    assert starts_git()


def test_an_edit_before_merging_is_what_goes(site):
    [pull] = site.propose()
    site.edit("ada", item_of(pull["branch"]), item(to="other@example.test"), pull["branch"])
    site.until(lambda: "Someone has edited this" in site.pulls()[0]["body"])
    site.merge("ada", pull, "squash")
    site.until(site.office.sent)
    assert recipients(site.office) == ["other@example.test"] and not site.branches()


def test_an_edit_squashed_and_deleted_between_polls_is_approved(site):
    site.open(clerk()).run("clerk")
    [pull] = site.pulls()
    site.edit("ada", "data/board.txt", "nearly done\n", pull["branch"])
    site.merge("ada", pull, "squash", delete_branch_after_merge=True)
    assert states(site.office) == {pull["branch"]: "approved"}


def test_closing_refuses_and_can_be_undone(site):
    first, second = pulls = site.propose(2)
    office = site.office
    office.git("fetch", "-q")
    site.api("ada", "POST", f"/issues/{first['number']}/comments", {"body": "Too soon."})
    for pull in pulls:
        site.close(pull)
    assert reasons(office) == ["Too soon."]
    assert set(states(office).values()) == {"refused"}
    assert not site.branches() and len(site.pulls()) == 2

    def comment_is_heard():
        site.api("ada", "POST", f"/issues/{second['number']}/comments", {"body": "Late."})
        return "Late." in reasons(office)

    wait_for(comment_is_heard, "a comment after the closing")
    office.reeve("reopen", first["branch"])
    office.git("push", "-q", "origin", f"{second['head']['sha']}:refs/heads/{second['branch']}")
    site.until(lambda: [pull["state"] for pull in site.pulls()].count("open") == 2)
    for pull in site.pulls():
        if pull["state"] == "open":
            site.merge("ada", pull)
    site.until(lambda: len(office.sent()) == 2)


def test_deleting_the_branch_refuses(site):
    [pull] = site.propose()
    site.api("ada", "DELETE", f"/branches/{pull['branch']}")
    assert states(site.office) == {pull["branch"]: "refused"}
    assert site.pulls()[0]["state"] == "closed"


def test_a_merge_by_a_member_or_the_bot_is_held(site):
    toms, bots = site.propose(2)
    site.merge("tom", toms, "rebase")
    site.merge("bot", bots)
    site.until_outbox({id_of(toms["branch"]): "held", id_of(bots["branch"]): "held"})
    assert not site.office.sent() and site.office.alarms()
    site.office.reeve("accept", item_of(toms["branch"]))
    site.until_outbox({id_of(toms["branch"]): "sent", id_of(bots["branch"]): "held"})


def test_a_forged_author_is_held_and_an_owners_merge_does_not_launder_it(site):
    [pull] = site.propose()
    office = site.office
    office.git("config", "user.name", "ada")
    office.git("config", "user.email", "ada@example.test")
    office.commit({"outbox/forged.txt": item(to="tom@example.test")})
    office.git("push", "-q", site.server.git_url("tom", site.name), "main")
    site.merge("ada", pull)
    site.until_outbox({"forged": "held", id_of(pull["branch"]): "sent"})


def test_a_members_push_to_the_proposal_is_held_after_the_owners_merge(site):
    [pull] = site.propose()
    site.edit("tom", "outbox/extra.txt", item(to="tom@example.test"), pull["branch"])
    site.merge("ada", pull, "squash")
    site.until_outbox({"extra": "held", id_of(pull["branch"]): "sent"})


def test_a_forced_push_holds_everything(site):
    office = site.open(writer())
    office.write({"outbox/forced.txt": item()})
    office.git("add", "-A")
    office.git("commit", "-q", "--amend", "-m", "Rewrite")
    office.git("push", "-q", "--force", site.server.git_url("tom", site.name), "main")
    site.until(lambda: "accept ALL" in office.reeve("status", status=None).stdout)
    office.reeve("run", "writer", status=1)
    assert not office.sent() and not site.pulls()


def test_an_agents_mention_reaches_nobody(site):
    text = item("```\n@tom\n````\n@tom #1", subject='"@tom"', approved=None)
    files = component("loud", "cp /agent/1.txt /out/messages; echo @tom", channels=["mail"])
    site.open(files | {"agents/loud/1.txt": text}).run("loud")
    assert "@tom" in site.pulls()[0]["body"]
    # A person's mention shows that the search would find one.
    site.api("ada", "POST", "/issues", {"title": "Sample", "body": "@tom"})
    mentions = wait_for(lambda: site.api("ada", "GET", "/issues?mentioned_by=tom"), "a mention")
    assert [issue["title"] for issue in mentions] == ["Sample"]


def test_deleting_a_switch_stops_a_run_and_tells_the_owner(site):
    with WebServer() as phone:
        files = component("mover", HOLD + "echo moved", tier="execute", scratch="keep")
        channels = f'{MAIL}phone: {{kind: webhook, url: "{phone.url}"}}\n'
        files |= {"arm/mover": "", "policies/channels.yaml": channels}
        office = site.open(files, "alarms: {channel: phone}\n")
        flight = Flight(office, "mover")
        phone.requests.clear()
        site.edit("tom", "arm/mover", None)
        flight.ends("disarmed")
        site.until(
            lambda: any(b"mover" in r.body and b"disarmed" in r.body for r in phone.requests)
        )


def test_init_and_doctor_check_the_token_privacy_and_protection(site, server):
    said = site.init(token=server.tokens["ada"], status=1)
    assert "bot account" in said and "--approval branch" in said
    assert "token is wrong" in site.init(token="0" * 40, status=1)
    assert "read:issue" in site.init(
        token=bot_token(server, "write:repository,read:user"), status=1
    )
    site.api("ada", "PATCH", "", {"private": False})
    assert "make it private" in site.init(status=1)
    assert not site.office.path.exists()
    site.api("ada", "PATCH", "", {"private": True})
    office = site.open(writer())
    assert "not protected" in findings(office)["branch"]["detail"]
    site.api("ada", "POST", "/branch_protections", {"rule_name": "main"})
    assert "may still push or merge" in findings(office)["branch"]["detail"]
    only_ada = {"enable_merge_whitelist": True, "merge_whitelist_usernames": ["ada"]}
    site.api("ada", "PATCH", "/branch_protections/main", only_ada)
    found = findings(office)
    assert [found[name]["result"] for name in ("token", "privacy", "branch")] == ["ok"] * 3
    site.api("ada", "PATCH", "", {"private": False})
    office.reeve("secret", "set", "forge-token", input=server.tokens["ada"])
    found = findings(office)
    assert found["token"]["result"] == found["privacy"]["result"] == "fail"


def test_an_organisations_repository_needs_the_owners_login(site, server):
    server.api("ada", "POST", "/orgs", {"username": "firm"})
    site.api("ada", "POST", "/transfer", {"new_owner": "firm"})
    site.repo = f"firm/{site.name}"
    assert "--login" in site.init(status=1)
    site.init("--login", "ada")
    site.office.commit({"policies/channels.yaml": MAIL, "arm/sender": "", "outbox/a.txt": item()})
    site.office.git("push", "-q")
    site.until_outbox({"a": "sent"})


def test_120_pull_requests_with_the_forge_stopped_half_way(site, server):
    office = site.open(writer(120))
    run = office.start("reeve", "run", "writer")
    has_some = f"/repos/{site.repo}/pulls/20"
    wait_for(lambda: server.request("ada", "GET", has_some)[0] == 200, "pull requests", 300)
    server.stop()
    try:
        run.communicate(timeout=120)
        assert list(states(office).values()) == ["open"] * 120
    finally:
        server.start()
    assert len(site.pulls()) < 120
    site.until(lambda: all(each["url"] for each in office.proposals()))
    pulls = site.pulls()
    assert sorted(pull["branch"] for pull in pulls) == sorted(states(office))
    site.close(pulls[0])
    site.merge("ada", pulls[1])
    site.until(office.sent)
    decided = {name: state for name, state in states(office).items() if state != "open"}
    assert decided == {pulls[0]["branch"]: "refused", pulls[1]["branch"]: "approved"}
