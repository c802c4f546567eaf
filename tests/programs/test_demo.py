"""`reeve demo`, which types real commands into a temporary office."""

import re

import pytest

from support.model import Call, Model, Say
from support.office import Office


@pytest.fixture
def visitor(tmp_path):
    made = Office(tmp_path, "a folder")
    made.path.mkdir()
    made.env["TMPDIR"] = str(made.path)
    return made


def test_the_demo_shows_the_whole_way_and_leaves_nothing(visitor):
    before = set(visitor.home.rglob("*"))
    shown = visitor.reeve("demo").stdout
    steps = [
        "Its agents are scripts",
        "SAMPLE-2 (Fix the order form) is done on the board, but no release has it.",
        "$ git merge -q proposal/replier/",
        "$ git branch -D proposal/auditor/",
        "refused already",
        "In-Reply-To: <sample-1@example.test>",
        "$ git rm -q arm/backup",
        "backup: disarmed",
    ]
    assert re.search(".*".join(map(re.escape, steps)), shown, re.DOTALL), shown
    assert set(visitor.home.rglob("*")) == before


def test_the_demo_with_a_model_and_the_office_kept(visitor):
    script = [Say(calls=[Call("draft_message", {"text": "From nine to five."})])]
    with Model(script) as model:
        shown = visitor.reeve("demo", "--keep", "--model", model.url, "it's: #7b").stdout
    assert model.requests[0].body["model"] == "it's: #7b"
    how = shown.splitlines()[-1].removeprefix("To go on by yourself: ")
    after = visitor.call("sh", "-ec", f"{how}; reeve outbox; cat ~/sent/new/*").stdout
    assert "From nine to five." in after


def test_a_model_that_fails_stops_the_demo(visitor):
    with Model() as model:
        done = visitor.reeve("demo", "--model", model.url, status=1)
    assert "script has ended" in done.stderr
    assert "git merge" not in done.stdout
    assert list(visitor.path.iterdir()) == []
