"""`reeve schedule` against cronsim, an independent implementation of Debian's cron."""

import functools
import itertools
import json
import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim

from support import BUILD

REEVE = BUILD / "reeve"
MINUTE, HOUR, DAY = 60, 3600, 86400
SCHEDULES, STARTS, SLOTS = 40, 5, 5
# Zone files list changes up to 2037 at most, and give a rule for the rest.
YEARS = [2026, 2027, 2028, 2029, 2032, 2037, 2038, 2041, 2100]
ZONES = [
    "UTC",
    "Europe/Paris",
    "Europe/London",
    "America/New_York",
    "America/St_Johns",  # an offset with a half hour
    "America/Santiago",  # changes at midnight
    "America/Havana",  # repeats midnight
    "America/Nuuk",  # skips the last hour of the day
    "Atlantic/Azores",
    "Africa/Cairo",
    "Africa/Casablanca",  # changes for Ramadan
    "Asia/Beirut",
    "Asia/Jerusalem",
    "Asia/Kathmandu",  # an offset with three quarters of an hour
    "Asia/Tokyo",
    "Australia/Sydney",
    "Australia/Lord_Howe",  # changes by half an hour
    "Pacific/Chatham",  # changes at a quarter to the hour
    "Pacific/Kiritimati",  # 14 hours ahead
    "Antarctica/Troll",  # changes by two hours
]
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
WEEKDAYS = "sun mon tue wed thu fri sat 7".split()


@functools.cache
def clock_changes(zone, year):
    def offset(time):
        return datetime.fromtimestamp(time, zone).utcoffset()

    start = int(datetime(year, 1, 1, tzinfo=UTC).timestamp())
    return [
        next(time for time in range(day, day + DAY + 1, MINUTE) if offset(time) != offset(day))
        for day in range(start, start + 365 * DAY, DAY)
        if offset(day) != offset(day + DAY)
    ]


def random_field(rng, least, most, names=()):
    def spell(value):
        if names and rng.random() < 0.4:
            return rng.choice([str.lower, str.upper, str.title])(names[value - least])
        return str(value)

    def term():
        first, last = sorted(rng.sample(range(least, most + 1), 2))
        step = rng.randint(1, most // 2)
        span = f"{spell(first)}-{spell(last)}"
        return rng.choice(
            [spell(first), spell(last), span, f"{span}/{step}", f"{first}/{step}", f"*/{step}"]
        )

    return ",".join(term() for _ in range(rng.choice([1, 1, 1, 2, 3])))


def random_schedule(rng):
    minute = rng.choice(["0", "30", "15,50", "*/15", *[random_field(rng, 0, 59)] * 3])
    hour = rng.choice(["*", "0", "1", "2", "3", "23", "0-3", *[random_field(rng, 0, 23)] * 3])
    if rng.random() < 0.6:
        return f"{minute} {hour} * * *"
    day = rng.choice(["*", random_field(rng, 1, 31)])
    # cronsim refuses a day that none of the months has, even when the weekday would do.
    month = "*" if "3" in day else rng.choice(["*", random_field(rng, 1, 12, MONTHS)])
    weekday = rng.choice(["*", random_field(rng, 0, 7, WEEKDAYS)])
    return f"{minute} {hour} {day} {month} {weekday}"


def random_start(rng, zone):
    year = rng.choice(YEARS)
    changes = clock_changes(zone, year)
    if not changes or rng.random() < 0.15:
        return int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) + rng.randrange(365 * DAY)
    edge = rng.choice([-HOUR, -MINUTE, -1, 0, 1, HOUR])
    lead = rng.choice([edge, rng.randint(-2 * HOUR, 2 * HOUR), -rng.randrange(2 * DAY)])
    return rng.choice(changes) + lead


def iso(time):
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def first_slots(times):
    return [iso(time) for time in itertools.islice(times, SLOTS)]


def cronsim_slots(schedule, zone, start):
    times = (
        int(slot.timestamp()) for slot in CronSim(schedule, datetime.fromtimestamp(start, zone))
    )
    # Started inside a repeated hour, cronsim first gives that hour's slots, which are past.
    return first_slots(time for time in times if time > start)


def slots_by_definition(schedule, zone, start):
    """For a schedule that follows real time: reads the clock every minute."""
    fields = CronSim(schedule, datetime.fromtimestamp(start, zone))

    def is_due(time):
        wall = datetime.fromtimestamp(time, zone)
        return (
            wall.minute in fields.minutes
            and wall.hour in fields.hours
            and wall.month in fields.months
            and fields.match_day(wall.date())
        )

    minutes = itertools.count(start - start % MINUTE + MINUTE, MINUTE)
    return first_slots(filter(is_due, minutes))


@pytest.fixture
def run(tmp_path):
    """Runs a command as a user whose home is temporary."""
    (tmp_path / ".gitconfig").write_text("[user]\nname = Sample\nemail = sample@example.test\n")
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "XDG_CONFIG_HOME": str(tmp_path / "config"),
        "XDG_STATE_HOME": str(tmp_path / "state"),
    }

    def run(*argv):
        done = subprocess.run(argv, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("zone_name", ZONES)
def test_slots_agree_with_cronsim(tmp_path, run, zone_name):
    rng = random.Random(zone_name)
    zone = ZoneInfo(zone_name)
    schedules = {f"job-{number}": random_schedule(rng) for number in range(SCHEDULES)}
    cases = [(name, random_start(rng, zone)) for name in schedules for _ in range(STARTS)]

    office = tmp_path / "office"
    run(REEVE, "init", office, "--empty")
    (office / "agents").mkdir(exist_ok=True)
    for name, schedule in schedules.items():
        (office / "agents" / f"{name}.md").write_text(
            f'---\ntier: read\nrun: ["true"]\nschedule: "{schedule}"\ntimezone: {zone_name}\n---\n'
        )
    run("git", "-C", office, "add", "agents")
    run("git", "-C", office, "commit", "-m", "Add schedules")

    def reeve_slots(case):
        name, start = case
        options = ["--from", iso(start), "-n", str(SLOTS), "--json"]
        return json.loads(run(REEVE, "-C", office, "schedule", name, *options))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        answers = list(pool.map(reeve_slots, cases))
    disputes = 0
    for (name, start), slots in zip(cases, answers, strict=True):
        schedule = schedules[name]
        follows_real_time = any(field.startswith("*") for field in schedule.split()[:2])
        # cronsim can loop for ever on such a schedule in Chatham's repeated hour.
        is_endless = follows_real_time and zone_name == "Pacific/Chatham"
        expected = (slots_by_definition if is_endless else cronsim_slots)(schedule, zone, start)
        if follows_real_time and slots != expected:
            # It also loses its place when midnight is skipped or a change is not on the hour.
            disputes += 1
            expected = slots_by_definition(schedule, zone, start)
        assert slots == expected, f"{schedule} from {iso(start)}"
    assert disputes <= len(cases) // 10
