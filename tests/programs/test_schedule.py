"""`reeve schedule`, and what `reeve check` says of a schedule."""

import pytest

from support.office import component


@pytest.mark.parametrize(
    ("schedule", "zone", "start", "slots"),
    [
        ("30 2 * * *", "Europe/Paris", "2026-10-24T12:00Z", ["10-25T00:30", "10-26T01:30"]),
        ("30 2 * * *", "Europe/Paris", "2026-03-28T12:00Z", ["03-29T01:00", "03-30T00:30"]),
        (
            "*/15 * * * *",
            "Europe/Paris",
            "2026-10-25T00:20Z",
            ["10-25T00:30", "10-25T00:45", "10-25T01:00", "10-25T01:15", "10-25T01:30"],
        ),
        ("0 9 * * 1-5", "UTC", "2026-01-01T12:00Z", ["01-02T09:00", "01-05T09:00"]),
        ("0 9 * * 0", "UTC", "2026-01-01", ["01-04T09:00", "01-11T09:00"]),
        ("0 9 * * 7", "UTC", "2026-01-01", ["01-04T09:00", "01-11T09:00"]),
        ("0 0 13 jan fri", "UTC", "2026-01-08", ["01-09T00:00", "01-13T00:00", "01-16T00:00"]),
        ("@daily", "Asia/Tokyo", "2026-01-02", ["01-02T15:00"]),
    ],
)
def test_next_runs(office, schedule, zone, start, slots):
    office.hire("audit", "echo fine", schedule=schedule, timezone=zone)
    printed = office.json("schedule", "audit", "--from", start, "-n", len(slots))
    assert printed == [f"2026-{slot}:00Z" for slot in slots]


def test_people_get_five_local_times(office):
    office.hire("audit", "echo fine", schedule="30 2 * * *", timezone="Europe/Paris")
    lines = office.reeve("schedule", "audit", "--from", "2026-03-28").stdout.splitlines()
    assert len(lines) == 5
    assert lines[:2] == ["2026-03-28 02:30 CET", "2026-03-29 03:00 CEST"]


def test_a_schedule_that_cannot_work_is_an_error_at_its_line(office):
    causes = {"0 6 30 2 *": "never", "@reboot": "no time", "0 7 * *": "5 fields"}
    for schedule, cause in causes.items():
        office.commit(component("audit", "echo fine", schedule=schedule))
        for command in (["check"], ["schedule", "audit"]):
            done = office.reeve(*command, status=1)
            assert "agents/audit.md:4" in done.stdout + done.stderr
            assert cause in done.stdout + done.stderr


def test_refusals_name_the_cure(office):
    office.hire("audit", "echo fine", schedule="@daily")
    office.hire("manual", "echo fine")
    assert "has no schedule" in office.reeve("schedule", "manual", status=1).stderr
    assert "audit" in office.reeve("schedule", "audti", status=1).stderr
    assert "--from" in office.reeve("schedule", "audit", "--from", "soon", status=1).stderr
    assert "at most" in office.reeve("schedule", "audit", "-n", "100001", status=1).stderr
