"""One run from start to end: what it sees, what it may leave, and how it is recorded."""

import json
import signal

import pytest

from support import wait_for
from support.flight import HOLD, Flight, draft, is_alive, long_sleep
from support.office import component

PASSWORD = "p(a)%_1"
MAIL = {"channels": ["mail"]}
EDIT = "echo new >>data/a.csv\necho Edited.\n"


def reports(office, name):
    return office.git("show", f"reeve/reports:{name}.txt")


def last_run(office):
    return office.json("log", office.json("log")[0]["id"])


def hire_with_secrets(office, script, secrets, **keys):
    for name, value in secrets.items():
        office.reeve("secret", "set", name, input=value)
    files = component("job", script, tier="execute", secrets=list(secrets), **keys)
    office.commit({**files, "arm/job": ""})


@pytest.mark.parametrize("tier", ["draft", "execute"])
def test_effects_become_proposals_and_the_trusted_branch_stays(office, tier):
    files = component("job", draft() + EDIT, tier, writes=["data/*"], channels=["mail"])
    arm = {"arm/job": ""} if tier == "execute" else {}
    tip = office.commit({**files, **arm, "data/a.csv": "old\n"})
    message, change = office.run("job")["effects"]
    assert office.git("show", f"{change['branch']}:data/a.csv") == "old\nnew"
    assert "approved: true" in office.git("show", f"{message['branch']}:outbox/{message['id']}.txt")
    assert office.git("rev-parse", "main") == tip
    assert office.git("status", "--porcelain") == ""
    assert [effect["new"] for effect in office.run("job")["effects"]] == [False, False]


@pytest.mark.parametrize(
    "script", [draft(), "echo x >a", "echo '[\"k\"]' >/out/withdrawn.json"], ids=range(3)
)
def test_a_reader_may_only_report(office, script):
    office.hire("job", script + "\necho Done.", tier="read")
    assert "tier: read" in office.run("job", outcome="rejected")["cause"]


@pytest.mark.parametrize(
    "script, outcome, cause",
    [
        ("echo Fine.", "ok", None),
        ("touch /out/nothing; echo Looked.", "nothing", None),
        ("touch /out/nothing", "blind", "blank"),
        ("printf ' \\n\\t'", "blind", "blank"),
        (draft() + "echo Half.; echo 'no such table' >&2; exit 3", "failed", "3: no such table"),
        (draft() + "kill -KILL $$", "failed", "status 137"),
    ],
    ids=range(6),
)
def test_outcomes(office, script, outcome, cause):
    office.hire("job", script, channels=["mail"])
    result = office.run("job", outcome=outcome)
    assert cause in result["cause"] if cause else result["cause"] is None
    assert office.proposals() == []
    assert (("job", "failing") in office.alarms()) == bool(cause)


def test_a_run_that_fails_its_expectation_proposes_nothing(office):
    script = draft() + "echo '{\"rows\": 0}' >/out/metrics.json; echo Checked."
    office.hire("job", script, channels=["mail"], heartbeat={"expect": {"rows": ">= 1"}})
    assert "rows" in office.run("job", outcome="blind")["cause"]
    assert office.proposals() == []
    assert last_run(office)["metrics"] == {"rows": 0}


def test_a_dead_source_is_blind_and_a_live_one_is_parsed(office):
    office.hire("job", "cat /in/inbox/*.json", tier="read", sources=["inbox"])
    office.receive("1.h", "From: bo@example.test\nSubject: Boiler\n\nIt leaks.\n")
    assert json.loads(office.run("job")["report"])["subject"] == "Boiler"
    assert not list(office.state.glob("work/job/in/inbox/*"))
    (office.home / "inbox").rename(office.home / "moved")
    assert "the source inbox failed" in office.run("job", outcome="blind")["cause"]


def test_bad_orders_name_their_cure(office):
    office.hire("audit", "", run=["no-such-program"])
    assert "cannot start no-such-program" in office.run("audit", outcome="failed")["cause"]
    assert 'did you mean "audit"' in office.reeve("run", "audti", status=1).stderr
    assert "no component" in office.reeve("run", "../audit", status=1).stderr
    office.hire("audit", "echo Ran.", shedule="@daily")
    assert "agents/audit.md:4" in office.reeve("run", "audit", status=1).stderr


def test_a_run_gets_committed_files_its_brief_and_the_office_time(office):
    script = "cat data/a.csv; date +%z; cat /in/run.json"
    office.commit({"data/a.csv": "committed\n", "memory/job.md": "Be brief.\n"})
    office.hire("job", script, reads=["data/"], timezone="Asia/Tokyo")
    office.write({"data/a.csv": "edited\n", "agents/job/run.sh": "echo edited\n"})
    data, offset, brief = office.run("job", "-m", "Only May.")["report"].splitlines()
    assert (data, offset) == ("committed", "+0900")
    assert json.loads(brief).items() >= {"message": "Only May.", "memory": "Be brief.\n"}.items()


def test_the_desk_follows_commits_and_forgets_runs(office):
    look = "grep -r . . | sort\n"
    meddle = "echo x >>d/a; rm -f d/b; mkdir d/e; echo x >d/e/f; chmod 0 d/e d\n"
    office.commit({"d/a": "1\n", "d/b": "2\n"})
    office.hire("job", look + meddle, writes=["d/**"])
    for _ in range(2):
        assert office.run("job")["report"] == "./d/a:1\n./d/b:2\n"
    office.commit({"d/b": None, "d/c": "3\n"})
    assert office.run("job")["report"] == "./d/a:1\n./d/c:3\n"


def test_no_mode_time_or_link_passes_to_the_next_run(office):
    office.commit({"data/a.csv": "same\n", "data/b.csv": "same\n", "data/c.csv": "other\n"})
    script = """
        stat -c '%n %a %h' . data data/*
        find . ! -newermt 2001-01-01
        ln -f data/a.csv data/b.csv
        chmod 751 . data
        touch -d 1971-01-01 . data data/c.csv
    """
    office.hire("job", script, reads=["data/**"])
    first = office.run("job")["report"]
    assert office.run("job")["report"] == first
    assert "data/b.csv 644 1" in first


def objects(office):
    return set(office.path.glob(".git/objects/??/*"))


def test_a_large_change_is_whole_and_a_repeat_stores_nothing(office):
    # Together, more than is held in memory at once.
    script = """
        mkdir out
        seq 40 | split -l 1 - out/
        for n in 1 2; do { echo $n; head -c 9M /dev/zero; } >out/large$n; done
        echo Edited.
    """
    office.hire("job", script, writes=["out/**"])
    branch = office.run("job")["effects"][0]["branch"]
    assert len(office.git("ls-tree", f"{branch}:out").splitlines()) == 42
    office.git("fsck", "--strict")

    keyed = """date +%N >board; echo '{"key": "a"}' >/out/change.json; echo Edited."""
    office.hire("job", keyed, writes=["board"])
    office.run("job")
    before = objects(office)
    assert not office.run("job")["effects"][0]["new"]
    assert objects(office) == before


def test_reeves_branches_get_no_reflog_and_the_owners_still_does(office):
    office.hire("job", EDIT, writes=["data/a.csv"])
    office.commit({"data/a.csv": "old\n"})
    office.reeve("approve", office.run("job")["effects"][0]["id"])
    logs = office.path / ".git/logs/refs/heads"
    assert [path.name for path in logs.rglob("*") if path.is_file()] == ["main"]
    assert office.git("rev-parse", "main") in (logs / "main").read_text()


def test_an_object_that_cannot_be_stored_leaves_no_proposal(office):
    office.hire("job", "mkdir out; seq 40 | split -l 1 - out/; echo Edited.", writes=["out/**"])
    ids = (office.git("hash-object", "--stdin", input=f"{n}\n") for n in range(1, 41))
    folders = (office.path / ".git/objects" / each[:2] for each in ids)
    blocked = next(folder for folder in folders if not folder.exists())
    blocked.write_text("in the way")
    assert "cannot write a commit" in office.run("job", outcome="failed")["cause"]
    assert not office.git("branch", "--list", "proposal/*")
    blocked.unlink()
    office.run("job")
    office.git("fsck", "--strict")


def test_a_patch_takes_no_attributes_from_the_checkout(office):
    office.commit({"data/a.csv": "old\n", ".gitattributes": "*.csv -diff\n"})
    office.hire("job", EDIT, writes=["data/a.csv"])
    assert "+new" in office.reeve("show", office.run("job")["effects"][0]["id"]).stdout


def test_an_edit_is_found_whatever_its_size_and_time(office):
    script = """
        touch -r a/f /tmp/when; echo 9 >a/f; touch -r /tmp/when a/f
        mv b t; mv c b; mv t c
        chmod +x d/f; touch e/f; echo Done.
    """
    office.commit({f"{name}/f": f"{number}\n" for number, name in enumerate("abcde")})
    office.hire("job", script, writes=["*/f"])
    branch = office.run("job")["effects"][0]["branch"]
    assert office.git("diff", "--name-only", "main", branch).split() == ["a/f", "b/f", "c/f", "d/f"]


def test_scratch_is_kept_only_on_request_and_never_by_a_dry_run(office):
    script = "echo x >>/scratch/n; wc -l </scratch/n"
    office.commit({**component("kept", script, scratch="keep"), **component("fresh", script)})
    assert [office.run("fresh")["report"] for _ in range(2)] == ["1\n", "1\n"]
    assert office.run("kept")["report"] == "1\n"
    assert office.run("kept", "--dry-run", outcome="simulated")["report"] == "1\n"
    assert office.run("kept")["report"] == "2\n"


@pytest.mark.parametrize("words, keys", [(["--dry-run"], {}), ([], {"simulate": True})])
def test_a_simulation_needs_no_switch_and_has_no_secret_or_effect(office, words, keys):
    script = draft() + 'test ! -e /secrets/token; echo x >a; echo "simulated=$REEVE_SIMULATED"'
    office.reeve("secret", "set", "token", input=PASSWORD)
    office.hire("job", script, tier="execute", secrets=["token"], writes=["a"], **keys, **MAIL)
    result = office.run("job", *words, outcome="simulated")
    assert result["report"] == "simulated=1\n"
    assert [e["title"] for e in result["effects"]] == ["To client@example.test: Hi", "Change a"]
    assert office.git("branch", "--list", "proposal/*") == ""


def test_max_open_holds_back_the_rest_until_there_is_room(office):
    script = "".join(draft(n, key=n) for n in "123") + "echo Three."
    office.hire("job", script, max_open=2, **MAIL)
    assert "max_open" in office.run("job", outcome="failed")["cause"]
    first, _ = office.proposals("open")
    office.reeve("refuse", first["id"], "-m", "Too soon")
    assert [effect["new"] for effect in office.run("job")["effects"]] == [False, False, True]


def test_a_keyed_change_is_one_finding_and_can_be_withdrawn(office):
    label = 'echo \'{"key": "OPS-7", "title": "Close OPS-7"}\' >/out/change.json\n'
    office.hire("job", label + "date +%N >board; cat /in/history.json", writes=["board"])
    (opened,) = office.run("job")["effects"]
    again = office.run("job")
    assert (opened["title"], again["effects"][0]["new"]) == ("Close OPS-7", False)
    assert json.loads(again["report"])[0]["key"] == "OPS-7"

    withdraw = 'echo \'["OPS-7", "unknown"]\' >/out/withdrawn.json; echo Gone.'
    office.commit({**component("job", withdraw), **component("other", withdraw)})
    assert office.run("other")["effects"] == []
    assert "would withdraw: OPS-7" in office.reeve("run", "job", "--dry-run").stdout
    assert len(office.proposals("open")) == 1
    assert f"withdrew {opened['id']}" in office.reeve("run", "job").stdout
    assert office.git("branch", "--list", "proposal/*") == ""


def test_only_committed_files_that_it_reads_can_be_attached(office):
    office.commit({"docs/a.txt": "Terms.\n", "private/b.txt": "Salaries.\n"})
    office.hire("job", draft(attach="docs/a.txt") + "echo Done.", reads=["docs/"], **MAIL)
    (effect,) = office.run("job")["effects"]
    blob = office.git("rev-parse", "main:docs/a.txt")
    assert f"docs/a.txt@{blob}" in office.git("show", effect["branch"])
    hidden = office.git("rev-parse", "main:private/b.txt")
    for path in ("private/b.txt", f"docs/a.txt@{hidden}", "docs/../private/b.txt", "docs/none"):
        office.hire("job", draft(attach=path) + "echo Done.", reads=["docs/"], **MAIL)
        assert path.split("@")[0] in office.run("job", outcome="rejected")["cause"]


def test_secrets_are_masked_everywhere(office):
    script = """
        s=$(cat /secrets/token); echo "raw $s, encoded p%28a%29%25_1"
        echo "cannot log in with $s" >&2; test ! -e /scratch/ran || exit 1; touch /scratch/ran
    """
    hire_with_secrets(office, script, {"token": PASSWORD}, scratch="keep")
    assert office.run("job")["report"] == "raw [secret], encoded [secret]\n"
    assert reports(office, "job") == "raw [secret], encoded [secret]"
    assert office.run("job", outcome="failed")["cause"].endswith("cannot log in with [secret]")
    files = [path for path in office.state.rglob("*") if path.is_file()]
    assert files and not any(PASSWORD.encode() in path.read_bytes() for path in files)


def test_no_part_of_a_longer_or_multiline_secret_shows(office):
    secrets = {"user": "ada-7", "login": "ada-7:hunter", "pem": "first-line-1\nsecond-line-2\n"}
    hire_with_secrets(office, "cat /secrets/login; echo; echo $(cat /secrets/pem)", secrets)
    assert office.run("job")["report"] == "[secret]\n[secret] [secret]\n"


@pytest.mark.parametrize(
    "script",
    [draft(text="$(cat /secrets/token)"), "cp /secrets/token a", 'touch "$(cat /secrets/token)"'],
    ids=["message", "edit", "name"],
)
def test_a_secret_in_an_effect_rejects_the_run(office, script):
    hire_with_secrets(office, script + "\necho Done.", {"token": PASSWORD}, writes=["*"], **MAIL)
    cause = office.run("job", outcome="rejected")["cause"]
    assert "holds the secret token" in cause and PASSWORD not in cause


def test_a_missing_secret_names_its_cure(office):
    office.commit({**component("job", "echo Ran.", "execute", secrets=["token"]), "arm/job": ""})
    assert "reeve secret set token" in office.run("job", outcome="failed")["cause"]


def test_a_killed_run_shows_no_secret(office):
    script = "cat /secrets/token; cat /secrets/token >&2" + HOLD
    hire_with_secrets(office, script, {"token": PASSWORD}, scratch="keep")
    flight = Flight(office, "job")
    flight.process.terminate()
    assert PASSWORD not in json.dumps([flight.ends("failed"), last_run(office)])


def test_a_child_left_behind_neither_delays_nor_outlives_the_run(office):
    sleep = long_sleep()
    office.hire("job", f"{sleep} & setsid {sleep} & sleep 0.05; echo done")
    assert office.run("job")["report"] == "done\n"
    assert not is_alive(sleep)


def test_a_timeout_kills_everything_and_the_next_run_is_clean(office):
    sleep = long_sleep()
    script = f"trap '' TERM; echo x >a; {draft()}setsid {sleep} & {sleep}"
    office.hire("job", script, timeout="1s", writes=["a"], **MAIL)
    assert "raise timeout:" in office.run("job", outcome="timeout")["cause"]
    assert not is_alive(sleep)
    office.hire("job", "test ! -e a; echo Clean.", writes=["a"], **MAIL)
    office.run("job")
    assert office.proposals() == []


def test_a_killed_guard_leaves_nothing_alive_and_the_run_counts_as_failed(office):
    sleep = long_sleep()
    office.hire("job", f"setsid {sleep} &" + HOLD + "echo Done.", scratch="keep")
    flight = Flight(office, "job")
    wait_for(lambda: is_alive(sleep), "the child")
    assert "running already" in office.reeve("run", "job", status=1).stderr
    flight.process.send_signal(signal.SIGKILL)
    wait_for(lambda: not is_alive(sleep), "the child to die")
    flight.release().process.communicate()
    office.run("job")
    assert [run["outcome"] for run in office.json("log")] == ["ok", "failed"]


def test_a_guard_killed_while_the_sandbox_starts_leaves_nothing_alive(office):
    # Like bubblewrap's own child in its first moments, this one does not follow its parent.
    sleep = long_sleep()
    fake = office.home / "bin/bwrap"
    fake.parent.mkdir()
    fake.write_text(f"#!/bin/sh\n{sleep} &\nwait\n")
    fake.chmod(0o755)
    office.env["PATH"] = f"{fake.parent}:{office.env['PATH']}"
    office.hire("job", "echo Ran.")
    guard = office.start("reeve", "run", "job")
    wait_for(lambda: is_alive(sleep), "the sandbox to begin")
    guard.kill()
    wait_for(lambda: not is_alive(sleep), "its child to die")


@pytest.mark.parametrize("keys", [{"channels": []}, {"simulate": True, **MAIL}], ids=range(2))
def test_a_power_taken_away_during_the_run_is_gone_for_it(office, keys):
    script = draft() + HOLD + "echo Done."
    office.hire("job", script, scratch="keep", **MAIL)
    flight = Flight(office, "job")
    office.hire("job", script, scratch="keep", **keys)
    assert "the rules changed" in flight.release().ends("rejected")["cause"]
    assert office.proposals() == []


def test_reports_and_the_log_keep_an_agents_text_as_text(office):
    office.hire("job", r"printf 'a\033[2Jb\377\n'; printf 'c\033]0;d\n' >&2")
    shown = office.reeve("run", "job").stdout
    run = last_run(office)
    logs = [office.reeve("log", word).stdout for word in ("job", run["id"])]
    for text in (shown, reports(office, "job"), *logs):
        assert "[2Jb\ufffd" in text and "\033" not in text


def test_a_failed_run_does_not_replace_the_published_report(office):
    office.hire("job", "echo Good.")
    office.run("job")
    office.hire("job", "echo Bad.; exit 1")
    office.run("job", outcome="failed")
    assert reports(office, "job") == "Good."


def test_the_log_lists_filters_and_shows(office):
    office.commit({**component("one", "echo First.; echo aside >&2"), **component("two", "false")})
    assert office.json("log") == office.json("log", "one") == []
    office.run("one")
    office.run("two", outcome="failed")
    assert [run["component"] for run in office.json("log")] == ["two", "one"]
    assert [run["component"] for run in office.json("log", "-n", "1")] == ["two"]
    (run,) = office.json("log", "one")
    assert (run["trigger"], run["rules"]) == ("person", office.git("rev-parse", "main"))
    assert "report:\nFirst.\n\nlog:\naside\n" in office.reeve("log", run["id"][:8]).stdout
    assert "no component and no single run" in office.reeve("log", "three", status=1).stderr
    office.commit({"policies/office.yaml": "{", "agents/one.md": None})
    assert "First." in office.reeve("log", "one").stdout
