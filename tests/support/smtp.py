"""A stand-in SMTP server on loopback, for the faults that a real one will not make on request.

with SmtpServer() as server:
    server.script(dot="451 4.3.0 try later")  # the first message
    server.script(dot=DROP)  # the second; the rest are accepted
"""

import base64
import collections
import contextlib
import email
import email.policy
import socket
import socketserver
import ssl
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

DROP = "drop the connection"
STEPS = ("mail", "rcpt", "data", "content", "dot", "after")


@dataclass
class Certificate:
    """Self-signed, so `path` is also what a channel's `ca` names."""

    path: Path
    key: Path

    @classmethod
    def make(cls, folder, names="IP:127.0.0.1,DNS:localhost"):
        folder.mkdir(parents=True, exist_ok=True)
        made = cls(folder / "certificate.pem", folder / "key.pem")
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650"
        subprocess.run(
            [*command.split(), "-subj", "/CN=test", "-addext", f"subjectAltName={names}"]
            + ["-out", made.path, "-keyout", made.key],
            check=True,
            capture_output=True,
        )
        return made

    def context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.path, self.key)
        return context


def parse_mail(raw):
    """An email.message.EmailMessage, whose text has LF line ends."""
    return email.message_from_bytes(raw.replace(b"\r\n", b"\n"), policy=email.policy.default)


@dataclass
class Received:
    sender: str
    recipients: list
    raw: bytes
    user: str | None
    is_encrypted: bool

    @property
    def mail(self):
        return parse_mail(self.raw)

    @property
    def text(self):
        return self.mail.get_body().get_content()


class SmtpServer(socketserver.ThreadingTCPServer):
    """Keeps in `messages` each one whose final dot it read and did not refuse.

    With a `certificate` it offers STARTTLS, or speaks TLS at once if `implicit_tls`. With
    `login=(user, password)` it demands one, by `mechanism` PLAIN or LOGIN.
    """

    daemon_threads = True
    allow_reuse_address = True

    def __init__(self, certificate=None, implicit_tls=False, login=None, mechanism="PLAIN", port=0):
        super().__init__(("127.0.0.1", port), _Session)
        self.tls = certificate and certificate.context()
        self.implicit_tls = implicit_tls
        self.login = login
        self.mechanism = mechanism
        self.port = self.server_address[1]
        self.url = f"{'smtps' if implicit_tls else 'smtp'}://127.0.0.1:{self.port}"
        self.greeting = "220 stand-in"
        self.messages = []
        self.connections = 0
        self.scripts = collections.deque()

    def script(self, **faults):
        """Queues what befalls one transaction; with no arguments, nothing does.

        Steps: `mail`, `rcpt` and `data`, on reading that command; `content`, on its first line;
        `dot`, on reading the final dot; `after`, once that is answered. A fault is the reply to
        give, DROP, or a function that is called there and returns one of these or None.
        """
        assert set(faults) <= set(STEPS), faults
        self.scripts.append(faults)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Session(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.connections += 1
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.lines = self.request.makefile("rb")
        self.user = None
        with contextlib.suppress(OSError):
            if self.server.implicit_tls:
                self.encrypt()
            self.say(self.server.greeting)
            while True:
                verb, _, argument = self.hear().decode().strip().partition(" ")
                getattr(self, f"on_{verb.lower()}", self.on_unknown)(argument)

    def finish(self):
        self.lines.close()
        self.request.close()

    @property
    def is_encrypted(self):
        return isinstance(self.request, ssl.SSLSocket)

    def encrypt(self):
        self.lines.close()
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        self.lines = self.request.makefile("rb")

    def hear(self):
        line = self.lines.readline()
        if not line.endswith(b"\r\n"):
            raise ConnectionError("the client left, or sent a bare LF")
        return line

    def say(self, reply):
        if reply != DROP:
            self.request.sendall(reply.encode() + b"\r\n")
        if reply == DROP or reply.startswith(("221", "421")):
            raise ConnectionError("closing")

    def fault(self, step):
        fault = self.faults.get(step)
        return fault() if callable(fault) else fault

    def on_unknown(self, _):
        self.say("502 5.5.1 not implemented")

    def on_quit(self, _):
        self.say("221 bye")

    def on_ehlo(self, _):
        offers = ["stand-in"]
        if self.server.tls and not self.is_encrypted:
            offers.append("STARTTLS")
        elif self.server.login:
            offers.append(f"AUTH {self.server.mechanism}")
        self.say("".join(f"250-{offer}\r\n" for offer in offers) + "250 HELP")

    def on_starttls(self, _):
        self.say("220 go on")
        self.encrypt()

    def ask(self, question):
        self.say(f"334 {base64.b64encode(question).decode()}")
        return self.hear().decode().strip()

    def on_auth(self, _):
        questions = [b""] if self.server.mechanism == "PLAIN" else [b"Username:", b"Password:"]
        answers = [self.ask(question) for question in questions]
        login = tuple(b"\0".join(map(base64.b64decode, answers)).decode().split("\0")[-2:])
        if login == self.server.login:
            self.user = login[0]
            self.say("235 2.7.0 welcome")
        else:
            # As careless as a server can be, to show that the client masks it.
            self.say(f"535 5.7.8 bad login {answers[-1]} {login[1]}")

    def on_mail(self, argument):
        if self.server.login and not self.user:
            return self.say("530 5.7.0 log in first")
        self.faults = self.server.scripts.popleft() if self.server.scripts else {}
        self.sender, self.recipients = _mailbox(argument), []
        self.say(self.fault("mail") or "250 ok")

    def on_rcpt(self, argument):
        self.recipients.append(_mailbox(argument))
        self.say(self.fault("rcpt") or "250 ok")

    def on_data(self, _):
        if refusal := self.fault("data"):
            return self.say(refusal)
        self.say("354 go on")
        lines = [self.hear()]
        if reply := self.fault("content"):
            self.say(reply)
        while lines[-1] != b".\r\n":
            lines.append(self.hear())
        raw = b"".join(line.removeprefix(b".") for line in lines[:-1])
        received = Received(self.sender, self.recipients, raw, self.user, self.is_encrypted)
        # Kept first, so that a fault which kills the client finds the message there.
        self.server.messages.append(received)
        reply = self.fault("dot") or "250 2.0.0 queued"
        if reply.startswith(("4", "5")):
            self.server.messages[:] = [
                kept for kept in self.server.messages if kept is not received
            ]
        self.say(reply)
        if parting := self.fault("after"):
            self.say(parting)


def _mailbox(argument):
    return argument.partition("<")[2].partition(">")[0]
