"""The real Mailpit, on loopback: an SMTP server that shows what it received."""

import contextlib
import json
from dataclasses import dataclass

from support import free_port
from support.smtp import parse_mail
from support.tools import conda_tool, fetch, server


@dataclass
class Mailpit:
    url: str
    port: int
    web_port: int

    def api(self, path):
        return fetch(self.web_port, f"/api/v1/{path}")

    def count(self):
        return json.loads(self.api("messages?limit=1"))["total"]

    def summaries(self):
        """Mailpit's own reading of each message, oldest first."""
        return json.loads(self.api(f"messages?limit={self.count() + 1}"))["messages"][::-1]

    def raw(self):
        """Each message's bytes. Mailpit adds Return-Path, Received and the envelope's Bcc."""
        return [self.api(f"message/{summary['ID']}/raw") for summary in self.summaries()]

    def mails(self):
        return [parse_mail(raw) for raw in self.raw()]


@contextlib.contextmanager
def mailpit(folder, certificate=None, implicit_tls=False, login=None):
    """With a support.smtp.Certificate it demands TLS; with `login=(user, password)`, that login."""
    folder.mkdir(parents=True, exist_ok=True)
    port, web_port = free_port(), free_port()
    argv = [conda_tool("mailpit", "mailpit"), "--disable-version-check", "--smtp-disable-rdns"]
    argv += ["--smtp", f"127.0.0.1:{port}", "--listen", f"127.0.0.1:{web_port}"]
    argv += ["--database", folder / "mailpit.db", "--max", "0"]
    if certificate:
        argv += ["--smtp-tls-cert", certificate.path, "--smtp-tls-key", certificate.key]
        argv += ["--smtp-require-tls" if implicit_tls else "--smtp-require-starttls"]
    if login:
        (folder / "logins").write_text(":".join(login) + "\n")
        argv += ["--smtp-auth-file", folder / "logins"]
        argv += [] if certificate else ["--smtp-auth-allow-insecure"]
    with server(argv, port, web_port, log=folder / "mailpit.log", env={}):
        yield Mailpit(f"{'smtps' if implicit_tls else 'smtp'}://127.0.0.1:{port}", port, web_port)
