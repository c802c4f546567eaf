"""The issues source, against a real Gitea."""

import pytest

from support.gitea import gitea
from support.tables import Table

ISSUES = "/repos/ada/site/issues"
COUNT = 55  # Gitea gives 50 to a page, whatever is asked for


@pytest.fixture(scope="module")
def forge():
    with gitea() as forge:
        forge.make_repository("site")
        label = forge.api(
            "ada", "POST", "/repos/ada/site/labels", {"name": "bug", "color": "ff0000"}
        )
        first = {
            "title": "Zoë's form",
            "body": "a\nb",
            "labels": [label["id"]],
            "assignees": ["ada"],
        }
        forge.api("tom", "POST", ISSUES, first)
        for number in range(2, COUNT + 1):
            forge.api("ada", "POST", ISSUES, {"title": f"Sample {number}"})
        forge.api("ada", "PATCH", f"{ISSUES}/2", {"state": "closed"})
        forge.edit("ada", "site", "a.txt", "a")
        forge.edit("ada", "site", "b.txt", "b", new_branch="change")
        pull = {"title": "No issue", "head": "change", "base": "main"}
        forge.api("ada", "POST", "/repos/ada/site/pulls", pull)
        yield forge


@pytest.fixture
def declare(office, forge):
    office.reeve("secret", "set", "key", input=forge.tokens["bot"])
    usual = {
        "kind": "issues",
        "forge": "gitea",
        "url": forge.url,
        "repo": "ada/site",
        "token": "key",
    }
    table = Table(office)
    return lambda **keys: table.declare(**{**usual, **keys})


def numbers(items):
    return [int(item["number"]) for item in items]


def test_every_page_is_read_and_the_pull_request_is_left_out(declare, forge):
    items = declare(max_age="1h").items()
    assert numbers(items) == [*range(COUNT, 2, -1), 1]
    first = items[-1]
    assert first.pop("created") <= first.pop("updated")
    assert first == {
        "number": "1",
        "title": "Zoë's form",
        "body": "a\nb",
        "state": "open",
        "labels": '["bug"]',
        "assignees": '["ada"]',
        "author": "tom",
        "closed": "",
        "url": f"{forge.url}/ada/site/issues/1",
    }


def test_state_and_max_items_choose_the_issues(declare):
    [closed] = declare(state="closed").items()
    assert closed["number"] == "2" and closed["closed"].endswith("Z")
    assert len(declare(state="all").items()) == COUNT
    assert numbers(declare(max_items=2).items(truncated=True)) == [COUNT, COUNT - 1]


def test_a_wrong_repository_or_token_is_blind(office, declare):
    assert "HTTP 404" in declare(repo="ada/other").fault()
    office.reeve("secret", "set", "key", input="sample-wrong-token")
    assert "HTTP 401" in declare().fault()
