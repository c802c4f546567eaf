"""A run that a test holds in the air, and the processes that belong to it."""

import contextlib
import json
import secrets
from pathlib import Path

from support import wait_for

# For a component with `scratch: keep`, whose /scratch the test can see too.
HOLD = """
touch /scratch/started
until [ -e /scratch/go ]; do sleep 0.01; done
"""


def draft(name="1", text="Hello.", **headers):
    """Shell lines that leave a message."""
    headers = {"channel": "mail", "to": "client@example.test", "subject": "Hi", **headers}
    lines = "".join(f"{key}: {value}\n" for key, value in headers.items())
    return f"cat >/out/messages/{name}.txt <<END\n---\n{lines}---\n{text}\nEND\n"


def long_sleep():
    """A command that no other process has."""
    return f"sleep 600.{secrets.randbelow(10**12):012}"


def is_alive(command):
    wanted = command.replace(" ", "\0").encode() + b"\0"
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if path.read_bytes() == wanted:
                return True
    return False


class Flight:
    """Starts `reeve run`, and returns once its script has reached HOLD."""

    def __init__(self, office, name, **how):
        self.scratch = office.state / "work" / name / "scratch"
        for mark in ("started", "go"):
            (self.scratch / mark).unlink(missing_ok=True)
        self.process = office.start("reeve", "run", name, "--json", **how)
        self.wait_for_hold()

    def wait_for_hold(self):
        started = self.scratch / "started"
        wait_for(lambda: started.exists() or self.process.poll() is not None, "the run to start")
        assert self.process.poll() is None, self.process.communicate()

    def release(self):
        (self.scratch / "go").touch()
        return self

    def ends(self, outcome):
        output, errors = self.process.communicate(timeout=60)
        result = json.loads(output)
        assert result["outcome"] == outcome, (result, errors)
        assert self.process.returncode == (outcome not in ("ok", "nothing", "simulated")), errors
        return result
