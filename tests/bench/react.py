"""How soon Reeve acts on a person's git command. The clock starts before git does."""

import contextlib
import os
import queue
import select
import time
from pathlib import Path

from timing import new_office, report

from support import wait_for
from support.sender import connect, flag
from support.smtp import SmtpServer

# Long enough for the last sample's processes to end.
QUIET_SECONDS = 0.3


def descendants(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield int(child)
            yield from descendants(child)


def find_sleeper(pid):
    for child in descendants(pid):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if Path(f"/proc/{child}/comm").read_text() == "sleep\n":
                return child
    return None


def time_one_stop(office):
    office.reeve("arm", "worker")
    run = office.start("reeve", "run", "worker", "--json")
    sleeper = os.pidfd_open(wait_for(lambda: find_sleeper(run.pid), "the run to start"))
    time.sleep(QUIET_SECONDS)
    start = time.perf_counter()
    git = office.start("git", "rm", "-q", "arm/worker")
    assert select.select([sleeper], [], [], 30)[0], "the run did not stop"
    seconds = time.perf_counter() - start
    os.close(sleeper)
    git.communicate()
    assert '"disarmed"' in run.communicate()[0]
    office.commit({})
    return seconds


def disarm(folder, options):
    with new_office(folder) as office:
        office.hire("worker", "sleep 600", tier="execute")
        samples = [time_one_stop(office) for _ in range(options.rounds or 100)]
    report("git rm until the agent's process is dead", {"reeve run": samples})


def time_one_merge(office, server, id):
    arrivals = queue.Queue()
    office.git("checkout", "-q", "-b", id)
    flag(office, id)
    office.git("checkout", "-q", "main")
    server.script(content=lambda: arrivals.put(time.perf_counter()))
    time.sleep(QUIET_SECONDS)
    start = time.perf_counter()
    office.git("merge", "-q", id)
    seconds = arrivals.get(timeout=30) - start
    wait_for(lambda: office.outbox()[id] == "sent", "the receipt")
    office.git("branch", "-d", id)
    return seconds


def merge(folder, options):
    with new_office(folder) as office, SmtpServer() as server:
        connect(office, kind="smtp", url=server.url)
        office.start("reeve", "daemon")
        time_one_merge(office, server, "warm-up")
        samples = [time_one_merge(office, server, f"m{n}") for n in range(options.rounds or 100)]
    report("git merge until the mail's first line is at the server", {"reeve daemon": samples})
