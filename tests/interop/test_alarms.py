"""Alarms through real servers, and a year of real ticks against cronsim."""

import itertools
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim

from support.clocked import DAILY, clocked_office
from support.mailpit import mailpit
from support.ntfy import TOKEN, ntfy
from support.office import OWNER, component

# Sparse, and aimed at weekends and at the hours that each zone skips or repeats.
YEAR = [
    ("30 2 25-31 3,10 *", "Europe/Paris"),
    ("30 1 27-31 3,10 *", "Europe/London"),
    ("30 1,2 7,14 3,11 *", "America/New_York"),
    ("15 2 * 3,11 sun", "America/Los_Angeles"),
    ("0 0 3-6 4,9 *", "America/Santiago"),
    ("30 0 * 3,11 0", "America/Havana"),
    ("15 2 * 4,10 7", "Australia/Lord_Howe"),
    ("0 3 * 4,9 sun", "Pacific/Chatham"),
    ("30 23 * 3,10 sat", "America/Nuuk"),
    ("30 2 2-5 4,10 *", "Australia/Sydney"),
    ("0 8 * 6 1-5", "Asia/Tokyo"),
    ("0 9 * 1 mon-fri", "America/St_Johns"),
    ("0 10 * 8 sat,sun", "Asia/Kathmandu"),
    ("0 12 13 5,7 fri", "Asia/Jerusalem"),
    ("0 12 31 * *", "Africa/Cairo"),
    ("0 6 29 2 *", "Pacific/Kiritimati"),
    ("0 */6 31 10 *", "Europe/Paris"),
    ("@weekly", "Europe/Berlin"),
    ("@monthly", "Africa/Casablanca"),
    ("@yearly", "UTC"),
]
SPELT_OUT = {"@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *"}


@pytest.fixture
def office(tmp_path):
    with clocked_office(tmp_path) as made:
        yield made


def fail_and_recover(office):
    office.hire("audit", "true", schedule=DAILY)
    office.commit({"arm/MASTER": None})
    office.at("07:00").tick(status=1)
    office.at("07:30").tick(status=1)
    office.hire("audit", "echo fine", schedule=DAILY)
    office.at("07:00", day=1).tick()


def test_an_alarm_and_its_all_clear_reach_ntfy(office, tmp_path):
    with ntfy(tmp_path / "ntfy", needs_token=True) as server:
        office.reeve("secret", "set", "phone", input=TOKEN)
        office.route(f'{{kind: ntfy, url: "{server.url("office")}", token: phone}}')
        fail_and_recover(office)
        alarm, all_clear = server.messages("office")
    assert (alarm["title"], all_clear["title"]) == ("Reeve alarm: audit", "Reeve all clear: audit")
    assert "its report was blank" in alarm["message"]


def test_an_alarm_and_its_all_clear_reach_mailpit(office, tmp_path):
    with mailpit(tmp_path / "mailpit") as server:
        office.route(f'{{kind: smtp, url: "{server.url}", from: reeve@example.test}}')
        fail_and_recover(office)
        alarm, all_clear = server.mails()
    assert (alarm["To"], alarm["Subject"]) == (OWNER, "Reeve alarm: audit")
    assert all_clear["Subject"] == "Reeve all clear: audit"
    assert "its report was blank" in alarm.get_content()


def slots_between(schedule, zone, start, end):
    local = CronSim(SPELT_OUT.get(schedule, schedule), start.astimezone(ZoneInfo(zone)))
    return list(itertools.takewhile(end.__gt__, (slot.astimezone(UTC) for slot in local)))


def test_a_healthy_year_has_no_alarm_and_every_slot_once(office):
    rng = random.Random(2027)
    start, end = office.now, office.now + timedelta(days=366)
    expected = {}
    for number, (schedule, zone) in enumerate(YEAR):
        office.write(component(f"job-{number}", "echo fine", schedule=schedule, timezone=zone))
        expected[f"job-{number}"] = slots_between(schedule, zone, start, end)
    office.commit({})
    assert all(expected.values())

    # Each tick is a new process, so each is a restart. One comes just before each slot, one at it
    # or late within the grace, and one an hour on, when a repeated hour would repeat it.
    ticks = set()
    for slot in sorted(set(itertools.chain(*expected.values()))):
        late = timedelta(minutes=rng.choice([0, 0, 1, 29]))
        ticks |= {slot - timedelta(minutes=2), slot + late, slot + timedelta(hours=1)}
    ticks = sorted(ticks)

    ran = {}
    for number, tick in enumerate(ticks, 1):
        office.at(tick)
        if number % 10 == 0:
            office.call("reeve-send")
        office.tick()
        # The log keeps 90 days.
        if number % 30 == 0 or number == len(ticks):
            ran |= {run["id"]: run for run in office.json("log", "-n", "1000")}

    assert office.told() == []
    assert {run["outcome"] for run in ran.values()} == {"ok"}
    for name, slots in expected.items():
        starts = sorted(run["started"] for run in ran.values() if run["component"] == name)
        minutes = [datetime.fromisoformat(each).replace(second=0) for each in starts]
        assert minutes == [next(tick for tick in ticks if tick >= slot) for slot in slots], name
    print(f"{len(ticks)} ticks, {len(ran)} runs")
