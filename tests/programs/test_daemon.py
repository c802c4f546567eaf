"""`reeve daemon`. SIGHUP stands for its round of once a minute."""

import shutil
import signal
import socket
import time
from pathlib import Path

import pytest

from support import free_port, wait_for
from support.clocked import DAILY, clocked_office
from support.model import Model
from support.office import OWNER, component, item


@pytest.fixture
def office(tmp_path):
    with clocked_office(tmp_path) as made:
        yield made


class Daemon:
    """Started as systemd starts a Type=notify service."""

    def __init__(self, office, *words, address=None, **env):
        address = address or f"@reeve-test-{office.web.port}-{len(office.started)}"
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(address.replace("@", "\0", 1))
        self.socket.settimeout(60)
        env = {**office.env, "NOTIFY_SOCKET": address, **env}
        self.process = office.start("reeve", "daemon", *words, env=env)
        assert self.hear() == "READY=1"

    def hear(self):
        return self.socket.recv(100).decode()

    def stop(self):
        """Returns what it printed."""
        self.process.terminate()
        printed = "".join(self.process.communicate(timeout=120))
        self.socket.close()
        assert self.process.returncode == 0, printed
        return printed

    def activity(self):
        """None while it works or has children; else counters that move whenever it wakes."""
        folder = Path(f"/proc/{self.process.pid}")
        status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        times = (folder / "stat").read_text().rsplit(")", 1)[1].split()[11:15]
        children = (folder / f"task/{self.process.pid}/children").read_text()
        if children or "sleeping" not in status["State"]:
            return None
        return status["voluntary_ctxt_switches"], times

    def wait_until_asleep(self):
        """A busy loop never gives a still moment."""

        def is_still():
            before = self.activity()
            time.sleep(0.2)
            return before and before == self.activity()

        wait_for(is_still, "the daemon to rest")


def wait_for_runs(office, name, *outcomes):
    wait_for(lambda: office.outcomes(name) == list(outcomes), f"{name} to end {outcomes}")


def test_it_tells_systemd_that_it_is_ready_alive_and_stopping(office, tmp_path, monkeypatch):
    office.flow_from("06:01")
    daemon = Daemon(office, WATCHDOG_USEC="100000")
    assert [daemon.hear(), daemon.hear()] == ["WATCHDOG=1"] * 2
    daemon.stop()

    monkeypatch.chdir(office.path)
    daemon = Daemon(office, address="../notify", WATCHDOG_USEC="1000", WATCHDOG_PID="1")
    daemon.wait_until_asleep()
    daemon.process.terminate()
    assert daemon.hear() == "STOPPING=1"
    assert daemon.process.wait(timeout=60) == 0


def test_it_wakes_for_a_slot_and_a_tick_beside_it_repeats_nothing(office):
    office.hire_held("audit", schedule=DAILY)
    office.flow_from("06:59:59")
    daemon = Daemon(office)
    office.wait_until_running("audit")
    office.tick()
    office.release("audit")
    wait_for_runs(office, "audit", "ok")
    office.tick()
    assert daemon.stop() == ""
    assert office.outcomes("audit") == ["ok"]
    assert office.news() == []


def test_jobs_are_bounded_and_a_merge_is_sent_while_they_wait(office):
    for name in "abc":
        office.hire_held(name, schedule=DAILY)
    office.commit({"arm/sender": ""})
    office.flow_from("07:00:05")
    daemon = Daemon(office, "-j", "2")
    office.wait_until_running("a")
    office.wait_until_running("b")
    office.git("switch", "-c", "letter")
    office.commit({"outbox/one.txt": item()})
    office.git("switch", "main")
    office.git("merge", "letter")
    wait_for(lambda: office.outbox() == {"one": "sent"}, "the mail")
    assert office.runs("c") == []
    office.release("a")
    office.wait_until_running("c")
    daemon.stop()


def test_new_rules_are_taken_up_and_leave_a_run_in_flight_alone(office):
    office.hire_held("slow", schedule=DAILY)
    office.flow_from("07:00:05")
    daemon = Daemon(office)
    office.wait_until_running("slow")
    office.commit(component("reply", "echo answered", each="inbox") | {"agents/bad.md": "no"})
    wait_for(office.told, "the alarm about the broken file")
    office.receive_now("1")
    wait_for_runs(office, "reply", "ok")
    office.release("slow")
    wait_for_runs(office, "slow", "ok")
    daemon.stop()
    office.hear("bad: broken")


def test_it_follows_a_change_even_after_the_refs_were_packed(office):
    office.hire("index", "echo indexed", on={"changed": ["data/**"]})
    office.flow_from("06:01")
    daemon = Daemon(office)
    office.commit({"data/a": "1"})
    wait_for_runs(office, "index", "ok")
    office.git("pack-refs", "--all")
    office.commit({"data/a": "2"})
    wait_for_runs(office, "index", "ok", "ok")
    assert daemon.stop() == ""


def test_git_rm_stops_a_run_and_the_owner_is_told(office):
    office.hire_held("act", tier="execute", schedule=DAILY)
    office.commit({"arm/act": ""})
    office.tick()
    office.flow_from("07:00:05")
    daemon = Daemon(office)
    office.wait_until_running("act")
    office.git("rm", "arm/act")
    wait_for_runs(office, "act", "disarmed")
    wait_for(office.told, "the news")
    daemon.stop()
    office.at("12:00").tick()
    office.hear("act is now disarmed")


def test_sigterm_gives_the_slot_back_and_raises_no_alarm(office):
    office.hire_held("audit", schedule=DAILY)
    office.flow_from("07:00:05")
    daemon = Daemon(office)
    office.wait_until_running("audit")
    daemon.stop()
    assert office.alarms() == []
    office.release("audit")
    office.at("07:05").tick()
    office.at("12:00").tick()
    assert office.outcomes("audit") == ["failed", "ok"]
    assert office.news() == []


def test_it_asks_no_model_while_idle(office):
    with Model(then="Nothing to answer.") as model:
        office.commit(
            {
                "policies/models.yaml": f'default: {{api: openai, url: "{model.url}", model: m}}\n',
                "agents/reply.md": "---\ntier: read\neach: inbox\n---\nRead the mail.\n",
            }
        )
        office.route_with_ping()
        office.flow_from("06:01")
        daemon = Daemon(office)
        wait_for(office.pings, "the first round")
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: office.pings() > 1, "the second round")
        daemon.wait_until_asleep()
        assert model.requests == []
        office.receive_now("1")
        wait_for_runs(office, "reply", "ok")
        daemon.wait_until_asleep()
        assert daemon.stop() == ""
        assert len(model.requests) == 1


def add_channel(office, channel):
    path = office.path / "policies/channels.yaml"
    office.commit(
        {path: f"{path.read_text()}out: {channel}\n", "outbox/a.txt": item(channel="out")}
    )


FAULTS = {
    "a run fails": lambda office: office.hire("reply", "false", each="inbox"),
    "the source is gone": lambda office: shutil.rmtree(office.home / "inbox"),
    "the server is down": lambda office: add_channel(
        office, f'{{kind: smtp, url: "smtp://127.0.0.1:{free_port()}", from: {OWNER}}}'
    ),
    "a secret is missing": lambda office: add_channel(
        office, f'{{kind: webhook, url: "{office.web.url}/out", token: absent}}'
    ),
    "the beats are jammed": lambda office: office.git("branch", "reeve/beats/in-the-way"),
    "the ledger is rewound": lambda office: (
        office.commit({"outbox/a.txt": item()}),
        office.reeve("send"),
        office.commit({"outbox/b.txt": item("More.")}),
        office.git("branch", "-f", "reeve/ledger", "reeve/ledger~1"),
    ),
    "the reports are jammed": lambda office: office.git("branch", "reeve/reports/in-the-way"),
    "the trusted branch is gone": lambda office: office.git("branch", "-m", "other"),
    "the state is no folder": lambda office: (shutil.rmtree(office.state), office.state.touch()),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_no_fault_makes_it_spin(office, fault):
    office.commit(component("reply", "echo answered", each="inbox") | {"arm/sender": ""})
    office.receive_now("1")
    FAULTS[fault](office)
    office.flow_from("06:01")
    daemon = Daemon(office)
    daemon.wait_until_asleep()
    assert daemon.stop() != "", "the fault must be heard of"
