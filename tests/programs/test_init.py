"""Making an office, and hosting one: init, trust, secret and doctor."""

import os
import pty
import re
import shutil

import pytest

from support.model import Call, Model, Say
from support.office import OWNER, RULES, Office


@pytest.fixture
def new(tmp_path):
    """A home with no office in it yet."""
    return Office(tmp_path / "home")


def init(office, *words, status=0):
    return office.reeve("init", office.path, *words, cwd=office.home, status=status)


def repository(office, branch):
    office.git("init", "-q", "-b", branch, office.path, cwd=office.home)
    office.commit({"data/prices.csv": "tea,3\n"})


def findings(office, result, status):
    listed = office.json("doctor", status=status)
    return {each["check"]: each["detail"] for each in listed if each["result"] == result}


def test_the_starter_is_committed_valid_quiet_and_says_what_to_set_up(new):
    init(new)
    assert new.git("status", "--porcelain", "--branch") == "## main"
    assert new.git("ls-files", "arm").split() == ["arm/MASTER", "arm/README.md"]
    assert OWNER in (new.path / "policies/office.yaml").read_text()
    assert new.json("check") == []
    tick = new.reeve("tick")
    assert tick.stdout + tick.stderr == ""
    status = new.reeve("status").stdout
    assert "policies/models.yaml" in status and len(status.splitlines()) <= 20
    assert "invoices: {kind: csv, " in status
    new.set_clock("2031-03-03 12:00:00")
    assert {each["health"] for each in new.json("status")["components"]} == {"unset"}
    assert "policies/models.yaml" in new.reeve("run", "orchestrator", status=1).stderr
    assert "policies/sources.yaml" in new.reeve("doctor", status=1).stdout


def test_the_starter_answers_mail_once_its_unset_lines_are_filled_in(new):
    init(new)
    for part in ("new", "cur", "tmp"):
        (new.home / "inbox" / part).mkdir(parents=True)
    script = [Say(calls=[Call("draft_message", {"text": "From nine."})])]
    with Model(script) as model:
        values = {
            "models": f'{{api: openai, url: "{model.url}", model: sample}}',
            "sources": "{kind: maildir, path: ~/inbox}",
        }
        for name, value in values.items():
            path = new.path / f"policies/{name}.yaml"
            path.write_text(path.read_text().replace(": unset", f": {value}", 1))
        new.commit({"business/hours.md": "We open at nine.\n"})
        new.receive("1", "From: client@example.test\nSubject: Hours\n\nWhen do you open?\n")
        new.reeve("tick")
    [proposal] = new.proposals("open")
    assert "reeve arm sender" in new.reeve("approve", proposal["id"]).stdout
    new.reeve("arm", "sender")
    new.reeve("tick")
    [mail] = (new.home / ".local/share/reeve/sent/new").iterdir()
    assert "From nine." in mail.read_text()


def test_each_suggested_line_is_valid_as_it_stands(new):
    init(new)
    for name in ("sources", "channels"):
        path = new.path / f"policies/{name}.yaml"
        path.write_text(re.sub(r": unset +# ", ": ", path.read_text()))
    new.commit(
        {"policies/models.yaml": 'default: {api: openai, url: "http://127.0.0.1", model: a}'}
    )
    assert new.json("check") == []
    assert {each["health"] for each in new.json("status")["components"]} == {"new"}


def test_empty_leaves_out_the_components(new):
    init(new, "--empty")
    assert new.git("ls-files", "agents") == "agents/README.md"
    assert new.json("status")["components"] == new.json("check") == []
    assert "board" not in "".join(path.read_text() for path in new.path.glob("policies/*"))


@pytest.mark.parametrize("branch", ["master", "work/2030", "null", "büro"])
def test_an_existing_repository_keeps_its_branch_and_its_uncommitted_work(new, branch):
    repository(new, branch)
    new.git("tag", branch)
    new.write({"staged.txt": "Staged.\n", "data/prices.csv": "tea,4\n"})
    new.git("add", "staged.txt")
    before = new.git("status", "--porcelain", "--branch")
    init(new)
    assert new.git("status", "--porcelain", "--branch") == before
    assert new.json("check") == []
    new.hire("clerk", "echo Looked.\n")
    new.run("clerk")


def test_staged_files_of_a_repository_with_no_commit_stay_staged(new):
    new.git("init", "-q", new.path, cwd=new.home)
    new.write({"staged.txt": "Staged.\n"})
    new.git("add", "staged.txt")
    init(new)
    assert new.git("status", "--porcelain") == "A  staged.txt"


@pytest.mark.parametrize("switch", [["--detach"], ["-c", "reeve/mine"]])
def test_init_needs_a_branch_that_can_be_trusted(new, switch):
    repository(new, "main")
    new.git("switch", "-q", *switch)
    assert "git switch" in init(new, status=1).stderr
    assert not (new.path / "policies").exists()


def test_init_overwrites_nothing(new):
    repository(new, "main")
    tip = new.commit({"hooks/pre-commit": "# Mine.\n"})
    assert "hooks/pre-commit exists" in init(new, status=1).stderr
    new.write({"hooks/pre-commit": None})
    assert "hooks/pre-commit" in init(new, status=1).stderr
    assert new.git("rev-parse", "main") == tip


@pytest.mark.parametrize("branch", ["reeve", "proposal"])
def test_a_branch_in_the_way_of_reeves_own_is_named(new, branch):
    repository(new, branch)
    assert f"git branch -m {branch}" in init(new, status=1).stderr
    new.git("branch", "-m", "main")
    init(new)


def test_init_twice(new):
    init(new)
    tip = new.git("rev-parse", "main")
    assert "reeve trust" in init(new, status=1).stderr
    assert new.git("rev-parse", "main") == tip


@pytest.mark.parametrize("identity", ["", "[user]\nname = 见本\nemail = no address\n"])
def test_init_with_no_usable_git_identity(new, identity):
    (new.home / ".gitconfig").write_text(identity)
    init(new)
    assert new.json("check") == []
    new.reeve("arm", "sender")


def test_init_makes_a_repository_that_reeve_can_read(new):
    new.env["GIT_DEFAULT_HASH"] = "sha256"
    init(new)
    assert new.git("rev-parse", "--show-object-format") == "sha1"


@pytest.mark.parametrize("locale", ["C.UTF-8", None])
def test_paths_and_text_that_are_not_ascii_with_or_without_a_locale(tmp_path, locale):
    office = Office(tmp_path / "my höme", "le bureau d'été")
    if not locale:
        del office.env["LANG"]
    office.init()
    office.write({"données/é.txt": "Été\n"})
    office.hire(
        "clerk", "cat données/*.txt | tee -a données/é.txt.new\n", writes=["données/?.txt*"]
    )
    result = office.run("clerk", "-m", "Voilà")
    assert result["report"] == "Été\n"
    shown = office.reeve("-C", office.path / "données", "proposals", cwd="/").stdout
    assert "Change données/é.txt.new" in shown
    office.reeve("approve", result["effects"][0]["id"])


def test_the_hook_refuses_broken_rules_but_never_a_stop(office):
    shutil.copy(office.path / "hooks/pre-commit", office.path / ".git/hooks")
    office.commit({"agents/clerk.md": "---\ntier: read\nrun: [ls]\n---\n"})
    office.write({"agents/clerk.md": "---\nteir: read\n---\n"})
    assert "teir" in office.call("git", "commit", "-am", "Break it", status=1).stderr
    office.git("rm", "-q", "arm/MASTER")
    office.git("commit", "-qm", "Stop")


def assert_runs_nothing(office):
    for words in (["run", "clerk"], ["tick"], ["send"]):
        assert "reeve trust" in office.reeve(*words, status=1).stderr


def test_a_clone_runs_nothing_until_it_is_trusted(office, tmp_path):
    office.hire("clerk", "echo note >note.txt; echo Noted.\n", writes=["note.txt"])
    [effect] = office.run("clerk")["effects"]
    clone = Office(tmp_path / "elsewhere")
    office.git("clone", "-q", ".", clone.path)
    assert_runs_nothing(clone)
    clone.reeve("trust")
    assert [(each["id"], each["new"]) for each in clone.run("clerk")["effects"]] == [
        (effect["id"], False)
    ]
    assert [each["state"] for each in clone.proposals()] == ["open"]


def test_trust_may_be_repeated(office):
    state, refs = office.state, office.git("for-each-ref", "refs/heads/main", "**/ledger")
    office.reeve("trust")
    assert office.state == state
    assert office.git("for-each-ref", "refs/heads/main", "**/ledger") == refs


@pytest.mark.parametrize("carry, keeps_state", [(shutil.move, True), (shutil.copytree, False)])
def test_a_moved_office_keeps_its_state_and_a_copy_gets_its_own(office, carry, keeps_state):
    office.hire("clerk", "echo Looked.\n")
    office.run("clerk")
    other = Office(office.home, "other")
    carry(office.path, other.path)
    assert_runs_nothing(other)
    other.reeve("trust")
    assert len(other.json("log")) == keeps_state
    other.run("clerk")
    if not keeps_state:
        assert len(office.json("log")) == 1


def test_the_trusted_branch_changes_only_by_trust(office):
    office.hire("clerk", "echo Looked.\n")
    office.git("branch", "-m", "trunk")
    office.commit({"policies/office.yaml": RULES.replace("main", "trunk")})
    assert "reeve trust" in office.reeve("run", "clerk", status=1).stderr
    office.reeve("trust")
    office.run("clerk")


def test_a_clone_can_disarm_while_the_rules_that_name_its_branch_are_broken(new):
    repository(new, "trunk")
    init(new)
    new.write({"policies/office.yaml": "branch: [trunk\n"})
    new.git("commit", "-qam", "Break it", "--no-verify")
    clone = Office(new.home, "clone")
    new.git("clone", "-q", ".", clone.path)
    clone.reeve("disarm", "MASTER", status=None)
    assert clone.git("ls-tree", "trunk", "arm/MASTER") == ""


def test_trust_needs_an_office(new):
    assert "reeve init" in new.reeve("trust", cwd=new.home, status=1).stderr
    repository(new, "main")
    assert "reeve init" in new.reeve("trust", status=1).stderr
    assert not (new.home / ".config/reeve").exists()


@pytest.mark.parametrize("typed", ["p(a) ß", "p(a) ß\n", "\ufeffp(a) ß\r\n"])
def test_a_secret_is_a_private_file_outside_the_office(office, typed):
    office.reeve("secret", "set", "mail-password", input=typed)
    path = office.home / ".config/reeve/secrets/mail-password"
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("p(a) ß", 0o600)
    assert office.json("secret", "list") == ["mail-password"]
    office.reeve("secret", "remove", "mail-password")
    assert office.json("secret", "list") == []


def test_a_blank_at_the_edge_of_a_secret_is_kept_and_pointed_out(office):
    assert "blank" in office.reeve("secret", "set", "key", input="x \n").stderr
    assert (office.home / ".config/reeve/secrets/key").read_text() == "x "


def test_bad_secrets_are_refused(office):
    office.reeve("secret", "set", "key", input="kept")
    assert "standard input" in office.reeve("secret", "set", "key", status=1).stderr
    assert "limit" in office.reeve("secret", "set", "key", input="x" * 70000, status=1).stderr
    assert "lower-case" in office.reeve("secret", "set", "../key", input="x", status=1).stderr
    assert "s3cret" not in office.reeve("secret", "set", "key", "s3cret", status=2).stderr
    office.reeve("secret", "remove", "other", status=1)
    assert (office.home / ".config/reeve/secrets/key").read_text() == "kept"


def test_a_typed_secret_is_never_echoed(office):
    keyboard, terminal = pty.openpty()
    try:
        wrong = office.start("reeve", "secret", "set", "Key", stdin=terminal)
        assert wrong.wait(timeout=30) == 1
        asking = office.start("reeve", "secret", "set", "key", stdin=terminal)
        assert asking.stderr.read(5) == "Value"
        os.write(keyboard, b"s3cret\n")
        assert asking.wait(timeout=30) == 0
        assert os.read(keyboard, 100).strip() == b""
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert (office.home / ".config/reeve/secrets/key").read_text() == "s3cret"


def test_doctor_names_each_fault_and_its_cure(office):
    assert list(findings(office, "fail", 1)) == ["alarms"]
    office.commit(
        {
            "policies/office.yaml": RULES + "alarms: {channel: phone}\n",
            "policies/channels.yaml": "phone: {kind: slack, token: slack-url}\n",
        }
    )
    assert "reeve secret set slack-url" in findings(office, "fail", 1)["secret"]
    office.reeve("secret", "set", "slack-url", input="http://127.0.0.1/sample")
    assert "sandbox" in findings(office, "ok", 0)
    (office.home / ".config/reeve/secrets/slack-url").chmod(0o644)
    shutil.rmtree(office.home / "inbox")
    office.commit({"policies/modles.yaml": ""})
    failed = findings(office, "fail", 1)
    assert "chmod 600" in failed["secret"]
    assert "inbox" in failed["source"]
    assert 'did you mean "models.yaml"' in failed["rules"]


def test_doctor_outside_an_office_checks_the_machine(new):
    assert re.search(r"^ok +sandbox", new.reeve("doctor", cwd=new.home).stdout, re.MULTILINE)
