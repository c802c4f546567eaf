"""Who watches Reeve: `status`, `watch` from a clone, and the ping."""

import shutil
import sqlite3

import pytest

from support.clocked import DAILY, ClockedOffice, clocked_office
from support.web import Reply


@pytest.fixture
def office(tmp_path):
    with clocked_office(tmp_path) as made:
        yield made


@pytest.fixture
def laptop(office, tmp_path):
    """A clone in another home, of an office whose auditor ran at 07:00."""
    office.hire("audit", "echo fine", schedule=DAILY)
    office.at("07:00").tick()
    made = ClockedOffice(tmp_path / "laptop", office.web).at("07:01")
    made.git("clone", "-q", office.path, made.path, cwd=made.home)
    return made


def watched(laptop, *words):
    alarms = laptop.json("watch", *words, status=None)["alarms"]
    return [(alarm["component"], alarm["kind"]) for alarm in alarms]


def test_a_daemon_that_is_gone_is_seen_by_status_watch_and_the_ping(office, laptop):
    office.route_with_ping()
    office.at("07:10").tick()
    assert office.pings() == 1
    done = laptop.at("08:05").reeve("watch")
    assert done.stdout + done.stderr == ""

    assert "stopped ticking" in laptop.at("08:11").reeve("watch", status=1).stdout
    laptop.hear("office: host since 2027-03-01 07:10 UTC", "check that machine")
    laptop.at("08:30").reeve("watch", status=1)
    assert laptop.news() == []
    assert "No tick has run for 1h" in office.at("08:11").reeve("status").stdout

    assert office.at("07:29", day=1).alarms() == []
    assert "audit: missed" in office.at("07:30", day=1).reeve("status", status=1).stdout
    assert watched(laptop.at("07:30", day=1)) == [("audit", "missed"), ("office", "host")]
    laptop.hear("Still open")
    assert office.pings() == 1

    office.at("09:00", day=1).tick()
    laptop.at("09:01", day=1).reeve("watch")
    laptop.hear("all clear")
    assert office.pings() == 2


def test_watch_tells_when_the_host_cannot_be_reached(office, laptop):
    office.path.rename(office.home / "gone")
    assert watched(laptop) == [("office", "unreachable")]
    assert laptop.news() == []
    laptop.at("08:01").reeve("watch", status=1)
    laptop.hear("office: host")


def test_watch_follows_the_beats_and_leaves_components_to_a_live_host(office, laptop):
    office.at("07:00", day=1).commit({"agents/audit.md": "spoilt"})
    office.tick(status=1)
    assert watched(laptop.at("07:01", day=1)) == [("audit", "broken")]
    office.hear("audit: broken")
    office.reeve("retire", "audit")
    office.tick()
    assert watched(laptop) == []


def test_watch_tells_with_broken_rules(office, laptop):
    office.commit({"policies/office.yaml": "{{{"})
    laptop.at("09:00").reeve("watch", status=1)
    laptop.hear("office: host")


def test_an_idle_host_looks_alive_at_the_shortest_limit(office, laptop):
    for minute in range(5, 30, 5):
        assert watched(laptop.at(f"07:{minute}:30"), "--within", "15m") == []
        office.at(f"07:{minute}:40").tick()
    assert "at least 15m" in laptop.reeve("watch", "--within", "5m", status=1).stderr


def test_a_tick_dated_in_the_future_vouches_for_nothing(office, laptop):
    office.at("07:00", day=365).tick()
    assert ("office", "host") in watched(laptop.at("09:00"))


def test_status_changes_nothing(office):
    def everything():
        with sqlite3.connect(office.state / "reeve.db") as database:
            return list(database.iterdump()), office.git("for-each-ref")

    office.hire("audit", "echo fine", schedule=DAILY)
    office.hire("reply", "echo fine", each="inbox")
    office.tick()
    office.receive_now("1")
    before = everything()
    assert office.at("09:00").alarms() == [("audit", "missed"), ("reply", "waiting")]
    assert everything() == before
    assert office.web.requests == []
    office.tick()
    assert office.outcomes("audit") == ["ok"]


def test_status_says_when_no_tick_has_ever_run(office):
    office.hire("audit", "echo fine", schedule=DAILY)
    assert "No tick has ever run" in office.reeve("status").stdout
    assert "its first run never came" in office.at("07:31").reeve("status", status=1).stdout


def test_the_ping_stops_when_the_owner_would_not_hear(office):
    office.route_with_ping()
    office.hire("audit", "true", schedule=DAILY)
    office.web.default = lambda request: Reply(503 if request.path == "/alarm" else 200)
    office.at("07:00").tick(status=1)
    assert office.pings() == 0
    office.web.default = Reply()
    office.at("07:01").tick(status=1)
    assert office.pings() == 1
    state = office.state
    shutil.rmtree(state)
    state.touch()
    office.at("07:02").tick(status=1)
    assert office.pings() == 1


def test_a_failed_ping_is_said(office):
    office.route_with_ping()
    office.web.default = Reply(404)
    assert "the ping failed" in office.tick(status=1).stderr
