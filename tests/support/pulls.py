"""What the tests of each forge share: agents that propose, and ways to look at the result."""

import json
import re

from support.office import component

FENCE = re.compile(r"^(`{3,})\w*\n.*?^ {0,3}\1`* *$", re.MULTILINE | re.DOTALL)


def writer(count=1):
    """Drafts the same messages each run, to c1@example.test and so on. Reports its history."""
    script = f"""\
        for n in $(seq {count}); do
          printf -- '---\\nchannel: mail\\nto: c%s@example.test\\nsubject: Hi\\n---\\nHello.\\n' \\
            $n >/out/messages/$n.txt
        done
        cat /in/history.json
    """
    return {"arm/sender": "", **component("writer", script, channels=["mail"], max_open=200)}


def clerk():
    script = "echo done >/desk/data/board.txt; cat /in/history.json"
    files = component("clerk", script, writes=["data/**"])
    return {"data/board.txt": "todo\n", **files}


def states(office):
    return {each["branch"]: each["state"] for each in office.proposals()}


def id_of(branch):
    return branch.split("/", 2)[2]


def item_of(branch):
    return f"outbox/{id_of(branch)}.txt"


def reasons(office, agent="writer"):
    """What the agent's next run is told."""
    history = json.loads(office.reeve("run", agent, "--json").stdout)["report"]
    return [each["reason"] for each in json.loads(history) if each.get("reason")]


def recipients(office):
    return sorted(mail["To"] for mail in office.sent())


def findings(office):
    return {each["check"]: each for each in office.json("doctor", status=None)}


def outside_fences(body):
    return [line for line in FENCE.sub("", body).splitlines() if line]
