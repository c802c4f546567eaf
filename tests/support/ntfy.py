"""The real ntfy server, on loopback."""

import contextlib
import json
from dataclasses import dataclass

from support import free_port
from support.tools import conda_tool, fetch, server

TOKEN = "tk_" + "sample".ljust(29, "0")
# ntfy wants a bcrypt hash for each user. No password has this one: the tests log in by token.
NO_PASSWORD = "$2a$10$" + "." * 53


@dataclass
class Ntfy:
    port: int

    def url(self, topic):
        return f"http://127.0.0.1:{self.port}/{topic}"

    def messages(self, topic):
        """What a subscriber gets, oldest first: objects with `title` and `message`."""
        return [json.loads(line) for line in fetch(self.port, f"/{topic}/json?poll=1").splitlines()]


@contextlib.contextmanager
def ntfy(folder, needs_token=False):
    """With `needs_token`, only the bearer of TOKEN may publish."""
    folder.mkdir(parents=True, exist_ok=True)
    port = free_port()
    settings = {
        "listen-http": f"127.0.0.1:{port}",
        "base-url": f"http://127.0.0.1:{port}",
        "attachment-cache-dir": str(folder / "attachments"),
    }
    if needs_token:
        settings |= {
            "auth-file": str(folder / "users.db"),
            "auth-default-access": "read-only",
            "auth-users": [f"office:{NO_PASSWORD}:admin"],
            "auth-tokens": [f"office:{TOKEN}"],
        }
    (folder / "server.yml").write_text(json.dumps(settings))
    argv = [conda_tool("ntfy", "ntfy"), "serve", "--config", folder / "server.yml"]
    with server(argv, port, log=folder / "ntfy.log", env={}):
        yield Ntfy(port)
