"""What a run, a batch of mail and a model call cost."""

import email.utils
import http.client
import itertools
import json
import os
import shutil
import smtplib
import statistics
from functools import partial

from timing import interleave, new_office, report, scaled, timed

from support.mailpit import mailpit
from support.model import PATHS, Gateway, Model
from support.office import item
from support.sender import connect

FILES_A_FOLDER = 100
TEXT = "Sample invoice {} is due. Please pay it this week.\n"


def run(folder, options, files, reads_all=False, sees_all=False, is_cold=False):
    files = scaled(files, options) if files > FILES_A_FOLDER else files
    data = {
        f"data/{number // FILES_A_FOLDER}/{number}.txt": TEXT.format(number) * 20
        for number in range(files)
    }
    few = list(data)[:3]
    read = "grep -r due data" if reads_all else f"cat {' '.join(few)}"
    # The time makes each run's finding a new one.
    script = f"cd /desk; {read} | wc -l >summary.txt; date +%s%N >>summary.txt; echo counted"

    with new_office(folder / "ours") as ours, new_office(folder / "theirs") as theirs:
        for office in (ours, theirs):
            office.commit({**data, "summary.txt": "0\n"})
            reads = ["data/**"] if reads_all or sees_all else few
            office.hire("counter", script, reads=reads, writes=["summary.txt"])
            office.git("gc", "-q")

        def take_proposal(office):
            [branch] = office.git("branch", "--list", "proposal/*").split()
            lines = office.git("show", f"{branch}:summary.txt").split()[0]
            assert int(lines) == 20 * len(data if reads_all else few)
            return branch

        def reeve():
            seconds = timed(ours.reeve, "run", "counter")
            ours.reeve("refuse", take_proposal(ours).split("/")[-1], "-m", "Only a benchmark")
            if is_cold:
                shutil.rmtree(ours.state / "work")
            return seconds

        def baseline():
            words = (options.baseline / "propose.sh", theirs.path, "counter", "sh", "-c", script)
            seconds = timed(theirs.call, "sh", *words)
            theirs.git("branch", "-D", take_proposal(theirs))
            return seconds

        sides = {"reeve run": reeve} | ({"propose.sh": baseline} if options.baseline else {})
        os.sync()
        interleave(sides, 1)
        title = f"{files} files, reading {'all' if reads_all else len(few)}"
        report(title, interleave(sides, options.rounds or 21))


def send(folder, options):
    count = scaled(1000, options)
    texts = [TEXT.format(number) for number in range(count)]
    places = (folder / str(number) for number in itertools.count())

    def sample(deliver):
        place = next(places)
        with new_office(place / "home") as office, mailpit(place / "mailpit") as server:
            connect(office, kind="smtp", url=server.url)
            office.commit({f"outbox/{n}.txt": item(text) for n, text in enumerate(texts)})
            os.sync()
            seconds = timed(deliver, office, server)
            assert server.count() == count
        return seconds

    def reeve(office, _):
        office.reeve("send")

    def baseline(office, server):
        words = (options.baseline / "send.sh", office.path, office.home / "marks", server.port)
        sender = office.start("sh", *words)
        errors = sender.communicate()[1]
        assert sender.returncode == 0, errors

    def alone(_, server):
        header = f"Date: {email.utils.formatdate()}\nFrom: shop@example.test\n"
        header += "To: client@example.test\nSubject: Hi\n"
        with smtplib.SMTP("127.0.0.1", server.port, "localhost") as client:
            for number, text in enumerate(texts):
                mail = f"{header}Message-ID: <{number}@example.test>\n\n{text}"
                client.sendmail("shop@example.test", "client@example.test", mail)

    sides = {"reeve send": lambda: sample(reeve), "Mailpit alone": lambda: sample(alone)}
    if options.baseline:
        sides["send.sh"] = lambda: sample(baseline)
    report(f"{count} mails", interleave(sides, options.rounds or 3))


def gateway(folder, options):
    turn = {"role": "user", "content": TEXT * 80}
    for title, turns, streams in (
        ("one call with a 4 KB prompt", 0, False),
        ("4 KB more in a conversation of 50 KB", 12, False),
        ("the same at 500 KB", 120, False),
        ("a 4 KB prompt, and a stream of 100 events", 0, True),
    ):
        bodies = [
            json.dumps({"messages": [turn] * turns + [{**turn, "name": name}], "stream": streams})
            for name in "ab"
        ]
        _compare_calls(folder, title, [body.encode() for body in bodies], options.rounds or 500)


def _processor_seconds(process):
    with open(f"/proc/{process.pid}/schedstat") as counts:
        return int(counts.read().split()[0]) / 1e9


def _compare_calls(folder, title, bodies, rounds):
    def call(client, turns):
        client.request("POST", PATHS["openai"], next(turns))
        assert b"Noted." in client.getresponse().read()

    with (
        Model(then="Noted. " * 100) as model,
        Gateway(folder, model.url, key="sample-key", tokens=10**9) as through,
    ):
        sides = {
            name: partial(
                timed, call, http.client.HTTPConnection("127.0.0.1", port), itertools.cycle(bodies)
            )
            for name, port in (("gateway", through.port), ("direct", model.port))
        }
        interleave(sides, 1)
        before = _processor_seconds(through.process)
        samples = interleave(sides, rounds)
        used = (_processor_seconds(through.process) - before) / rounds
    report(title, samples)
    added = statistics.median(samples["gateway"]) - statistics.median(samples["direct"])
    print(f"    added {added * 1000:.2f} ms; the gateway computed for {used * 1000:.2f} ms")
