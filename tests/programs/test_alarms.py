"""P6: whatever goes quiet raises one alarm, and that alarm reaches the owner."""

import shutil

import pytest

from support import free_port
from support.clocked import DAILY, clocked_office
from support.office import OWNER, RULES, component, item
from support.smtp import SmtpServer
from support.web import DROP, Reply

COUNTS = "echo counted; cp /desk/metrics.json /out/"


@pytest.fixture
def office(tmp_path):
    with clocked_office(tmp_path) as made:
        yield made


@pytest.fixture
def audited(office):
    """Its auditor reports what is in data.txt, and ran well on Monday at 07:00."""
    files = component("audit", "cat /desk/data.txt", schedule=DAILY, reads=["data.txt"])
    office.commit(files | {"data.txt": "All in order.\n"})
    office.at("07:00").tick()
    return office


def edit(office, path, old, new):
    text = (office.path / path).read_text()
    assert old in text
    office.commit({path: text.replace(old, new)})


def test_a_blank_report_is_one_incident_with_backoff_and_an_all_clear(audited):
    audited.commit({"data.txt": " \n"})
    audited.at("07:00", day=1).tick(status=1)
    audited.hear("audit: failing since 2027-03-02 07:00 UTC", "was blank", "reeve log audit")
    assert audited.health("audit") == "blind"
    for quiet, repeat in (("07:59", "08:01"), ("10:00", "10:02"), ("14:01", "14:03")):
        audited.at(quiet, day=1).tick(status=1)
        assert audited.news() == []
        audited.at(repeat, day=1).tick(status=1)
        audited.hear("Still open: audit: failing since 2027-03-02 07:00 UTC")
    for day in range(2, 7):
        audited.at(f"14:1{day}", day).tick(status=1)
        audited.hear("Still open: audit: failing since 2027-03-02 07:00 UTC")
    audited.commit({"data.txt": "All in order.\n"})
    audited.at("07:00", day=7).tick()
    audited.hear("all clear", "audit")
    audited.at("07:00", day=8).tick()
    assert audited.news() == []


SWITCHED_OFF = {
    "no schedule": ("vanished", lambda o: edit(o, "agents/audit.md", "schedule", "# schedule")),
    "no file": ("vanished", lambda o: o.commit({"agents/audit.md": None})),
    "a misspelt key": ("broken", lambda o: edit(o, "agents/audit.md", "schedule", "shedule")),
    "no model": ("vanished", lambda o: edit(o, "agents/audit.md", "run:", "# run:")),
}


@pytest.mark.parametrize("change", SWITCHED_OFF)
def test_a_change_that_switches_it_off_alarms_until_it_is_retired(audited, change):
    kind, switch_off = SWITCHED_OFF[change]
    switch_off(audited)
    audited.at("07:01").tick(status=1)
    audited.hear(f"audit: {kind}")
    shutil.rmtree(audited.state)
    audited.at("07:00", day=47).tick(status=1)
    audited.hear(f"Still open: audit: {kind}")
    audited.reeve("retire", "audit")
    audited.tick()
    audited.hear("all clear")


def test_a_retirement_covers_only_what_came_before_it(audited):
    assert "would go on running" in audited.reeve("retire", "audit", status=1).stderr
    assert "nothing named" in audited.reeve("retire", "nobody", status=1).stderr
    audited.commit({"agents/audit.md": None})
    audited.reeve("retire", "audit")
    audited.tick()
    audited.hire("audit", "echo fine", schedule=DAILY)
    audited.tick()
    audited.commit({"agents/audit.md": None})
    assert audited.alarms() == [("audit", "vanished")]


def test_a_schedule_that_events_replace_can_be_retired(audited):
    audited.hire("audit", "echo fine", tier="execute", on={"changed": ["data.txt"]})
    audited.commit({"arm/audit": ""})
    audited.tick(status=1)
    audited.commit({"data.txt": "New.\n"})
    audited.tick(status=1)
    assert audited.outcomes("audit") == ["ok", "ok"]
    assert "goes on" in audited.reeve("retire", "audit").stdout
    audited.commit({"data.txt": "Newer.\n"})
    audited.tick()
    assert audited.outcomes("audit") == ["ok", "ok", "ok"]


def test_a_lost_trigger_alarms(office):
    office.hire("reply", "echo fine", each="inbox")
    office.tick()
    office.hire("reply", "echo fine")
    office.tick(status=1)
    office.hear("reply: vanished", "trigger")


def test_tokyo_is_quiet_all_weekend_and_alarms_on_monday(office):
    keys = {"schedule": "0 8 * * 1-5", "timezone": "Asia/Tokyo", "heartbeat": {"grace": "1h"}}
    office.hire("audit", "echo fine", **keys)
    office.at("23:00", day=3).tick()
    for clock, day in (("23:59", 4), ("12:00", 5), ("23:59:50", 6)):
        office.at(clock, day).call("reeve-send")
    assert office.news() == []
    office.at("00:00", day=7).call("reeve-send", status=1)
    office.hear("audit: missed since 2027-03-07 23:00 UTC")


def test_nothing_is_a_beat_and_blind_is_not(office):
    sources = "inbox: {kind: maildir, path: ~/inbox%s}\n"
    office.hire("reply", "echo answered", each="inbox", schedule="0 * * * *")
    office.at("07:00").tick()
    office.commit({"policies/sources.yaml": sources % ", min_items: 1, max_age: 90m"})
    office.at("08:00").tick(status=1)
    office.hear("blind", "min_items")
    office.receive_now("1")
    office.at("09:00").tick()
    office.hear("all clear")
    office.at("10:00").tick(status=1)
    office.hear("blind", "max_age")
    office.commit({"policies/sources.yaml": sources % ""})
    shutil.rmtree(office.home / "inbox")
    office.at("11:00").tick(status=1)
    assert office.outcomes("reply") == ["nothing", "blind", "ok", "blind", "blind"]


def test_a_dead_source_is_found_with_no_schedule_and_clears_by_itself(office):
    office.hire("reply", "echo answered", each="inbox")
    (office.home / "inbox").rename(office.home / "away")
    office.tick(status=1)
    office.hear("reply: failing", "the source inbox failed")
    (office.home / "away").rename(office.home / "inbox")
    office.at("06:02").tick()
    office.hear("all clear")


def test_an_agent_cannot_vouch_for_itself(office):
    keys = {"schedule": DAILY, "heartbeat": {"expect": {"rows": ">= 1"}}}
    office.hire("zero", "echo All is well; echo '{\"rows\": 0}' >/out/metrics.json", **keys)
    office.hire("silent", "echo All is well; touch /out/nothing", **keys)
    office.hire("empty", "touch /out/nothing", schedule=DAILY)
    office.hire("idle", "echo Nothing to do; touch /out/nothing", schedule=DAILY)
    office.hire("reader", "echo All is well", schedule=DAILY, sources=["inbox"])
    shutil.rmtree(office.home / "inbox")
    office.at("07:00").tick(status=1)
    ended = {run["component"]: run["outcome"] for run in office.json("log")}
    assert ended == dict.fromkeys(["zero", "silent", "empty", "reader"], "blind") | {
        "idle": "nothing"
    }
    assert "expected rows >= 1, but it is 0" in "".join(office.told())


def test_one_bad_mail_keeps_its_alarm_while_others_are_answered(office):
    office.hire("reply", "! grep -rq Poison /in/inbox && echo answered", each="inbox")
    office.receive_now("1", "Poison")
    office.tick(status=1)
    office.at("06:02").receive_now("2")
    office.tick(status=1)
    assert office.outcomes("reply")[-1] == "ok"
    office.hear("reply: failing")
    (office.home / "inbox/new/1").unlink()
    office.tick()
    office.hear("all clear")


@pytest.mark.parametrize("cure", ["it returns", "zero is allowed", "it is retired"])
def test_a_count_that_falls_to_zero(office, cure):
    keys = {"schedule": "0 * * * *", "reads": ["metrics.json"]}
    office.commit(component("audit", COUNTS, **keys) | {"metrics.json": '{"rows": 9, "bad": 0}'})
    for hour in range(7, 12):
        office.at(f"{hour}:00").tick()
    office.commit({"metrics.json": '{"lines": 9}' if "retired" in cure else '{"rows": 0}'})
    office.at("12:00").tick(status=1)
    office.hear("audit: zeroed since 2027-03-01 12:00")
    if cure == "it returns":
        office.commit({"metrics.json": '{"rows": 1}'})
    elif cure == "zero is allowed":
        office.hire("audit", COUNTS, **keys, heartbeat={"expect": {"rows": ">= 0"}})
    else:
        office.reeve("retire", "audit")
    office.at("13:00").tick()
    office.hear("all clear")


def test_an_event_left_waiting(office):
    office.hire("index", "echo fine", on={"changed": ["data/**"]})
    office.hire("reply", "echo fine", each="inbox")
    office.tick()
    office.at("09:00").commit({"data/a": "1"})
    office.receive_now("1")
    office.at("09:29").call("reeve-send")
    office.at("09:31").call("reeve-send", status=1)
    office.hear("index: waiting since 2027-03-01 09:00", "reply: waiting since 2027-03-01 09:00")


def test_a_proposal_left_unread(office):
    office.hire("edit", "echo new >/desk/a.txt; echo edited", writes=["a.txt"])
    office.run("edit")
    office.at("05:00", day=3).tick()
    office.at("06:01", day=3).tick(status=1)
    office.hear("edit: unread since 2027-03-01 06:00")
    office.reeve("refuse", office.proposals()[0]["id"], "-m", "No.")
    office.tick()
    office.hear("all clear")


def test_an_overdue_item(office):
    office.commit({"outbox/one.txt": item(), "outbox/draft.txt": item(approved=None)})
    office.tick()
    office.at("06:59").tick()
    office.at("07:01").tick(status=1)
    office.hear("sender: overdue", "one")


def test_unknown_and_refused_items_and_one_more_of_a_kind(office):
    board = f'board: {{kind: webhook, url: "{office.web.url}/board"}}\nmail:'
    edit(office, "policies/channels.yaml", "mail: ", f"{board} ")
    answers = [DROP, Reply(400, "CANARY"), Reply(400)]
    office.web.default = lambda request: answers.pop(0) if request.path == "/board" else None
    for name, kind in {"one": "unknown", "two": "failed", "three": "failed"}.items():
        office.commit({"arm/sender": "", f"outbox/{name}.txt": item(name, channel="board")})
        office.tick(status=1)
        assert "CANARY" not in office.hear(f"sender: {kind}", name)


def test_expired_and_reused_items_and_a_rewound_ledger(office):
    office.commit({"arm/sender": "", "outbox/one.txt": item()})
    office.tick()
    office.commit({"outbox/one.txt": item("New."), "outbox/two.txt": item(expires="2027-02-01")})
    office.tick(status=1)
    office.hear("sender: expired", "sender: reused")
    office.git("branch", "-f", "reeve/ledger", "reeve/ledger~1")
    office.tick(status=1)
    office.hear("sender: ledger")


def test_no_alarm_holds_an_agents_text(office):
    draft = "printf -- '---\\nchannel: %s\\nto: a@example.test\\nsubject: CANARY\\nkey: CANARY\\n"
    draft += "---\\nCANARY\\n' >/out/messages/canary.txt"
    scripts = {
        "fails": "echo CANARY; echo CANARY >&2; false",
        "strays": "echo CANARY; touch /out/CANARY",
        "hides": "echo CANARY; mkdir /out/CANARY; touch /out/CANARY/x; chmod 0 /out/*/x /out/C*",
        "digs": "cd /out; for n in $(seq 30); do mkdir CANARY$(seq -s '' 90); cd -P C*; done; :>x",
        "links": "echo CANARY; ln -s CANARY /out/messages/CANARY.txt",
        "counts": 'echo CANARY; echo \'{"CANARY": 1, "rows": "CANARY"}\' >/out/metrics.json',
        "misdirects": "echo CANARY; " + draft % "canary",
        "drafts": "echo CANARY; " + draft % "mail",
    }
    for name, script in scripts.items():
        office.write(component(name, script, schedule=DAILY, channels=["mail"]))
    office.commit({})
    office.at("07:00").tick(status=1)
    office.at("07:05", day=3).tick(status=1)
    office.reeve("approve", office.proposals()[0]["id"])
    office.tick(status=1)
    office.at("09:00", day=3).tick(status=1)
    told = "".join(office.told())
    assert all(f"{name}: " in told for name in [*scripts, "sender"])
    assert "canary" not in told.lower().replace(str(office.path).lower(), "")


def test_a_pause_with_an_end_is_quiet_and_ends_by_itself(audited):
    audited.reeve("pause", "audit", "--until", "2027-03-11T12:00")
    audited.tick()
    audited.hear("audit is now paused")
    audited.at("09:00", day=8).tick()
    assert audited.at("12:01", day=10).alarms() == []
    audited.tick()
    audited.hear("audit is now running again")
    assert audited.outcomes("audit") == ["ok"]
    assert audited.at("07:30", day=11).alarms() == [("audit", "missed")]


@pytest.mark.parametrize("name", ["audit", "ALL"])
def test_a_pause_with_no_end_reminds_weekly(audited, name):
    audited.reeve("pause", name)
    audited.tick()
    audited.hear("audit is now paused")
    audited.at("09:00", day=6).tick()
    assert audited.news() == []
    audited.at("09:00", day=7).tick()
    audited.hear("audit is still paused", f"reeve resume {name}")
    audited.reeve("resume", name)
    audited.tick()
    audited.hear("audit is now running again")
    audited.at("07:00", day=8).tick()
    assert audited.outcomes("audit") == ["ok", "ok"]


def test_pause_and_resume_refuse_what_they_cannot_do(audited):
    assert "audit" in audited.reeve("pause", "audti", status=1).stderr
    assert "past" in audited.reeve("pause", "audit", "--until", "2020-01-01", status=1).stderr
    assert "not paused" in audited.reeve("resume", "audit").stdout
    audited.reeve("pause", "ALL")
    assert "resume ALL" in audited.reeve("resume", "audit", status=1).stderr


def test_a_disarmed_or_simulated_component_is_not_forgotten(office):
    office.hire("act", "echo acted", tier="execute", schedule=DAILY)
    office.commit({"arm/act": ""})
    office.at("07:00").tick()
    office.commit({"arm/MASTER": None})
    office.tick()
    office.hear("MASTER is now disarmed", "act is now disarmed")
    office.at("09:00", day=7).tick()
    office.hear("act is still disarmed", "reeve arm MASTER")
    office.commit({"arm/MASTER": ""})
    office.hire("act", "echo acted", tier="execute", schedule=DAILY, simulate=True)
    office.tick()
    office.hear("act is now only simulated")


@pytest.mark.parametrize("kind", ["smtp", "maildir", "slack", "telegram"])
def test_alarms_leave_by_every_kind_with_everything_disarmed(audited, kind):
    web = audited.web
    web.default = Reply(body={"ok": True})
    secret = f"{web.url}/slack" if kind == "slack" else "1:sample"
    audited.reeve("secret", "set", "phone", input=secret)
    with SmtpServer() as smtp:
        keys = {
            "smtp": f'url: "{smtp.url}", from: {OWNER}',
            "maildir": "path: ~/sent",
            "slack": "token: phone",
            "telegram": f'url: "{web.url}", token: phone, chat: "7"',
        }
        audited.route(f"{{kind: {kind}, {keys[kind]}}}")
        audited.tick()
        audited.commit({"arm/MASTER": None, "arm/ALL.paused": "", "agents/audit.md": None})
        audited.tick(status=1)
    mails = [each.mail for each in smtp.messages] + audited.sent()
    assert all(OWNER in mail["To"] and mail["Auto-Submitted"] for mail in mails)
    texts = [mail.get_payload(decode=True).decode() for mail in mails]
    texts += [request.json["text"] for request in web.requests]
    assert sum("audit: vanished" in text for text in texts) == 1


BREAKAGES = {
    "office.yaml": ("broken", lambda o: o.commit({"policies/office.yaml": "{{{"})),
    "channels.yaml": ("broken", lambda o: o.commit({"policies/channels.yaml": "{{{"})),
    "no policies": ("broken", lambda o: (shutil.rmtree(o.path / "policies"), o.commit({}))),
    "a misspelt route": ("broken", lambda o: edit(o, "policies/office.yaml", "phone", "fone")),
    "no trusted branch": ("trouble", lambda o: o.git("update-ref", "-d", "refs/heads/main")),
}


@pytest.mark.parametrize("loses_state", [False, True])
@pytest.mark.parametrize("breakage", BREAKAGES)
def test_broken_rules_use_the_last_good_route(audited, breakage, loses_state):
    good = audited.git("rev-parse", "HEAD")
    kind, spoil = BREAKAGES[breakage]
    spoil(audited)
    if loses_state:
        shutil.rmtree(audited.state)
    audited.at("07:01").tick(status=1)
    audited.hear(f"office: {kind}")
    if kind == "trouble":
        audited.git("update-ref", "refs/heads/main", good)
    else:
        audited.git("revert", "--no-edit", "HEAD")
    audited.at("07:02").tick()
    audited.hear("all clear")


def test_a_damaged_database_is_told(audited):
    for path in audited.state.glob("reeve.db-*"):
        path.unlink()
    (audited.state / "reeve.db").write_bytes(b"spoilt" * 1000)
    audited.at("07:01").tick(status=1)
    assert "**" not in audited.hear("office: damaged")
    assert audited.outcomes("audit") == []


def test_trouble_that_returns_with_each_tick_is_one_incident(office):
    office.hire("audit", "echo fine", schedule="* * * * *")
    office.git("branch", "reeve/reports/in-the-way")
    for minute in (1, 2, 3):
        office.at(f"06:0{minute}").tick(status=1)
    office.hear("office: trouble")
    office.git("branch", "-D", "reeve/reports/in-the-way")
    office.at("06:04").tick()
    office.hear("all clear")


def test_taking_the_route_away_is_its_last_message(audited):
    audited.commit({"policies/office.yaml": RULES, "agents/audit.md": None})
    assert "audit: vanished" in audited.tick(status=1).stderr
    audited.hear("alarms are off")
    audited.route()
    audited.tick(status=1)
    audited.hear("audit: vanished")


def test_an_alarm_that_cannot_leave_is_kept(audited):
    audited.commit({"agents/audit.md": None})
    audited.route(f'{{kind: webhook, url: "http://127.0.0.1:{free_port()}"}}')
    assert "could not be told" in audited.tick(status=1).stderr
    audited.route()
    audited.web.script(Reply(503), DROP)
    for clock, tries in {"07:01": 1, "07:02": 2, "07:03": 2, "07:18": 3, "07:19": 3}.items():
        audited.at(clock).tick(status=1)
        assert len(audited.told()) == tries


def test_alarms_leave_a_full_disk(audited):
    script = """
        cp -a "$HOME" "$HOME.copy"; mount -t tmpfs -o size=8m none "$HOME"
        cp -a "$HOME.copy/." "$HOME"; cd "$HOME/office"
        reeve tick
        ! cat /dev/zero >"$HOME/filler"
        export FAKETIME="@2027-03-02 07:00:00"
        for tick in 1 2 3; do reeve tick || echo failed; done
        rm "$HOME/filler"
        reeve tick
        reeve status --json | grep -c 2027-03-02T07:00
    """
    done = audited.call("unshare", "--map-root-user", "--mount", "sh", "-ec", script)
    assert done.stdout.startswith("failed\n" * 3)
    alarm, all_clear = audited.told()
    assert "is full" in alarm
    assert "all clear" in all_clear
