"""What the tests share: offices, stand-in servers and real ones."""

import os
import socket
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("REEVE_BUILD", ROOT / "build"))
TOOLS = Path(os.environ.get("REEVE_TOOLS", ROOT / "build/tools"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=30):
    """Returns the condition's first true value. The limit only ends a hung test."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value
