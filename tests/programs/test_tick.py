"""`reeve tick`: each slot runs once, whatever the clock and other ticks do."""

import shutil
import signal
from pathlib import Path

import pytest

from support import wait_for
from support.clocked import DAILY, clocked_office
from support.office import component, item


@pytest.fixture
def office(tmp_path):
    with clocked_office(tmp_path) as made:
        yield made


def finish(process):
    return (*process.communicate(timeout=120), process.returncode)


def test_it_runs_what_is_due_in_silence(office):
    office.hire("audit", "echo fine", schedule=DAILY)
    assert office.health("audit") == "new"
    for clock, runs in {"06:59:50": 0, "07:00:30": 1, "07:01": 1, "23:00": 1}.items():
        office.at(clock).tick()
        assert office.outcomes("audit") == ["ok"] * runs
    assert office.health("audit") == "ok"
    assert office.news() == []


def test_slots_missed_in_sleep_get_one_catch_up_and_no_alarm(office):
    office.hire("audit", "echo fine", schedule="*/15 * * * *")
    office.at("06:15").tick()
    office.at("09:20").tick()
    office.at("09:21").tick()
    assert office.outcomes("audit") == ["ok", "ok"]
    assert office.news() == []


@pytest.mark.parametrize("back_to", ["06:50", "01:00"])
def test_a_clock_set_back_repeats_nothing(office, back_to):
    office.hire("audit", "echo fine", schedule=DAILY)
    for clock in ("07:00", back_to, "07:00", "08:00"):
        office.at(clock).tick()
    assert office.outcomes("audit") == ["ok"]
    office.at("07:00", day=1).tick()
    assert office.outcomes("audit") == ["ok", "ok"]
    assert office.news() == []


def test_a_clock_that_was_a_year_ahead_does_not_stop_the_schedule(office):
    office.hire("audit", "echo fine", schedule=DAILY)
    office.at("07:00", day=365).tick()
    office.at("06:30").tick()
    office.at("07:00").tick()
    assert office.outcomes("audit") == ["ok", "ok"]


def test_lost_state_repeats_no_slot_and_loses_none(office):
    office.hire("audit", "echo fine", schedule=DAILY)
    office.at("07:00").tick()
    shutil.rmtree(office.state)
    office.at("07:01").tick()
    assert office.outcomes("audit") == []
    shutil.rmtree(office.state)
    office.at("07:10", day=1).tick()
    assert office.outcomes("audit") == ["ok"]


def test_an_old_commit_merged_now_owes_no_earlier_slot(office):
    office.hire("index", "echo fine", on={"changed": ["data/**"]})
    office.tick()
    office.git("switch", "-c", "draft")
    office.commit({**component("audit", "echo fine", schedule=DAILY), "data/a": "1"})
    office.git("switch", "main")
    office.at("12:00", day=2).tick()
    office.at("12:01", day=2).git("merge", "--ff-only", "draft")
    assert office.alarms() == []
    office.tick()
    assert (office.outcomes("audit"), office.outcomes("index")) == ([], ["ok"])


def test_overlapping_ticks_run_each_slot_once(office):
    names = [f"job-{number}" for number in range(5)]
    office.commit(
        {k: v for name in names for k, v in component(name, "echo fine", schedule=DAILY).items()}
    )
    office.at("07:00")
    ticks = [office.start("reeve", "tick") for _ in range(4)]
    assert [finish(tick) for tick in ticks] == [("", "", 0)] * 4
    assert [office.outcomes(name) for name in names] == [["ok"]] * 5
    assert office.news() == []


def test_a_slow_run_delays_no_alarm_and_no_other_tick(office):
    office.hire_held("slow", schedule=DAILY)
    office.hire("audit", "true", schedule=DAILY)
    first = office.at("07:00").start("reeve", "tick")
    office.wait_until_running("slow")
    wait_for(office.told, "the alarm")
    office.at("07:01").tick(status=1)
    assert first.poll() is None
    office.release("slow")
    assert finish(first)[2] == 1
    office.hear("audit: failing")
    assert office.outcomes("slow") == ["ok"]


def test_a_held_lock_on_the_proposals_delays_no_alarm(office):
    office.hire("audit", "echo fine", schedule=DAILY)
    office.tick()
    office.commit({"agents/audit.md": None})
    with office.holding(".proposals"):
        office.tick(status=1)
    office.hear("audit: vanished")


def test_a_job_that_is_stuck_with_its_lock_is_an_alarm(office):
    office.hire("audit", "echo fine", schedule=DAILY)
    office.hire("reply", "echo fine", each="inbox")
    office.tick()
    with office.holding("run.audit"), office.holding("run.reply"):
        office.at("07:00").receive_now("1")
        office.tick()
        office.at("07:29").tick()
        office.at("07:31").tick(status=1)
    office.hear("audit: missed", "reply: waiting")


def sleepers(marker):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path] if path.read_bytes() == f"sleep\0{marker}\0".encode() else []
        except OSError:
            continue
    return found


def test_a_child_left_behind_dies_and_the_next_slot_runs(office):
    marker = f"600.{office.web.port}"
    office.hire("audit", f"sleep {marker} & echo done", schedule=DAILY)
    office.at("07:00").tick()
    assert sleepers(marker) == []
    office.at("07:00", day=1).tick()
    assert office.outcomes("audit") == ["ok", "ok"]


def test_a_hung_run_times_out_and_the_next_slot_runs(office):
    office.hire("audit", "sleep 600", schedule=DAILY, timeout="1s")
    office.at("07:00").tick(status=1)
    office.hear("audit: failing", "timeout")
    office.hire("audit", "echo fine", schedule=DAILY)
    office.at("07:00", day=1).tick()
    assert office.outcomes("audit") == ["timeout", "ok"]


def test_a_run_lost_in_a_crash_is_told_by_the_next_tick(office):
    office.hire_held("audit", schedule=DAILY)
    tick = office.at("07:00").start("reeve", "tick")
    office.wait_until_running("audit")
    tick.send_signal(signal.SIGKILL)
    finish(tick)
    with office.holding("run.audit"):
        assert office.outcomes("audit") != ["failed"]
    office.at("07:01").tick(status=1)
    office.hear("audit: failing", "the machine went down")
    assert office.outcomes("audit") == ["failed"]


def test_the_longest_wait_goes_first(office):
    office.hire("zulu", "echo fine", schedule=DAILY)
    office.hire("alpha", "echo fine", schedule="1 7 * * *")
    with office.holding("run.zulu"):
        office.at("07:00").tick()
    office.at("07:01").tick("-j", "1")
    assert [run["component"] for run in office.json("log")[::-1]] == ["zulu", "alpha"]


def test_a_change_runs_once_and_is_kept_while_the_run_fails(office):
    script = "grep good /desk/data/a"
    office.hire("index", script, reads=["data/**"], on={"changed": ["data/**"]})
    office.tick()
    office.commit({"other.txt": "1"})
    office.tick()
    assert office.outcomes("index") == []
    office.commit({"data/a": "bad"})
    for clock in ("06:10", "06:10:30", "06:11:30"):
        office.at(clock).tick(status=1)
    assert office.outcomes("index") == ["failed", "failed"]
    office.commit({"data/a": "good"})
    office.tick()
    office.at("12:00").tick()
    assert office.outcomes("index") == ["failed", "failed", "ok"]


def test_it_sends_what_is_flagged_when_its_time_comes(office):
    office.commit({"arm/sender": "", "outbox/one.txt": item(not_before="2027-03-01T09:00")})
    office.at("08:59").tick()
    assert office.sent() == []
    office.at("09:00").tick()
    assert len(office.sent()) == 1


def test_a_clone_runs_nothing(office):
    office.git("clone", "-q", office.path, office.home / "clone")
    for command in ("tick", "daemon"):
        done = office.reeve(command, cwd=office.home / "clone", status=1)
        assert "reeve trust" in done.stderr
