"""What each kind of mail source costs, at a usual size and at ten times that."""

import contextlib
import json
import os
import shutil
import statistics
import time

from timing import new_office, scaled

from support.dovecot import dovecot

TEXT = "A sample line about a boiler, of no interest to anyone.\n" * 70
OLD = 30 * 86400


def make_mails(count):
    header = "From: bo@example.test\nSubject: Job {0}\nMessage-ID: <{0}@example.test>\n\n"
    return ((header.format(number) + TEXT).encode() for number in range(count))


@contextlib.contextmanager
def maildir(office, count, arrived):
    for number, raw in enumerate(make_mails(count)):
        path = office.home / f"inbox/cur/{number}:2,S"
        path.write_bytes(raw)
        os.utime(path, (arrived, arrived))
    yield {"path": "~/inbox"}


@contextlib.contextmanager
def mbox(office, count, arrived):
    envelope = f"From bo@example.test {time.ctime(arrived)}\n".encode()
    with open(office.home / "mbox", "wb") as file:
        file.writelines(envelope + raw + b"\n" for raw in make_mails(count))
    yield {"path": "~/mbox"}


@contextlib.contextmanager
def imap(office, count, arrived):
    with dovecot(office.home / "dovecot") as server:
        server.fill(make_mails(count), arrived)
        office.reeve("secret", "set", "imap", input=server.login[1])
        yield {"url": server.url, "user": server.login[0], "password": "imap"}


def measure(office, name):
    """Seconds, and the MiB of the largest of its processes."""
    peak = office.home / "peak"
    start = time.perf_counter()
    office.call("/usr/bin/time", "-qf%M", "-o", peak, "reeve", "run", name, status=None)
    return time.perf_counter() - start, int(peak.read_text()) / 1024


def show(title, samples):
    seconds, peaks = zip(*samples, strict=True)
    print(
        f"    {title:28} median {statistics.median(seconds) * 1000:8.0f} ms"
        f"  peak {max(peaks):6.1f} MiB  n {len(samples)}",
        flush=True,
    )


def sample_one(folder, kind, count, rounds, is_recent):
    arrived = time.time() - (3600 if is_recent else OLD)
    with new_office(folder) as office, kind(office, count, arrived) as keys:
        entry = json.dumps({"kind": kind.__name__} | keys)
        office.commit({"policies/sources.yaml": f"inbox: {entry}\n"})
        # A job ends at its third failure, so it is the look that is timed, and not 50,000 runs.
        office.hire("each", "false", tier="read", each="inbox")
        office.hire("whole", "ls /in/inbox | grep -c json", tier="read", sources=["inbox"])
        age = "new" if is_recent else "old"

        def first_look():
            shutil.rmtree(office.state / "work", ignore_errors=True)
            return measure(office, "each")

        os.sync()
        first_look()
        show(f"all {age}, first look", [first_look() for _ in range(rounds)])
        show(f"all {age}, later look", [measure(office, "each") for _ in range(rounds)])
        outcomes = {run["outcome"] for run in office.json("log", "each")}
        assert outcomes == {"failed" if is_recent else "nothing"}, outcomes
        if not is_recent:
            assert int(office.run("whole")["report"]) == min(count, 500)
            show("the newest 500, whole", [measure(office, "whole") for _ in range(rounds)])
    shutil.rmtree(folder)


def source(folder, options, kind):
    for count in (scaled(5000, options), scaled(50_000, options)):
        print(f"  {count} mails of 4 kB")
        for is_recent in (False, True):
            sample_one(folder / "home", kind, count, options.rounds or 5, is_recent)
