"""Real bare repositories, by path or over loopback HTTP, and the machines that share one."""

import base64
import contextlib
import http.server
import os
import subprocess
import threading
import time

from support.clocked import ClockedOffice, moment
from support.flight import draft
from support.office import RULES, component
from support.web import WebServer

LOCAL = f"{RULES}alarms: {{channel: phone}}\n"


def linked(remote="origin"):
    return {"policies/office.yaml": f"{LOCAL}remote: {remote}\n"}


def drafter(name="writer", keys="a", **rules):
    """Leaves one message for each letter of `keys`."""
    script = "".join(draft(key, f"{name} {key}", key=key) for key in keys)
    return component(name, script + "echo drafted", channels=["mail"], **rules)


class Machine(ClockedOffice):
    def push(self, files, message="Change the office"):
        self.pull()
        self.commit(files, message)
        self.git("push", "-q", "origin", "main")

    def pull(self):
        self.git("pull", "-q", "--prune", "--no-rebase", "--no-edit", "origin", "main")

    def sync(self, step="all", status=0):
        return self.call("reeve-sync", "-C", self.path, step, status=status)

    def states(self):
        return {each["id"]: each["state"] for each in self.proposals()}

    def texts(self):
        return sorted(mail.get_payload().strip() for mail in self.sent())

    @property
    def mirror(self):
        return self.state / "mirror.git"


class World:
    """One running clock, from Monday 06:00. `host` is local until `link`."""

    def __init__(self, folder, web):
        self.folder, self.web = folder, web
        self.machines = []
        self.offset = moment("06:00").timestamp() - time.time()
        self.host = self.machine("host")
        self.host.init().route()
        self.host.commit({"arm/sender": ""})
        self.bare = self.make_bare("remote.git")

    def machine(self, name):
        machine = Machine(self.folder / name, self.web)
        machine.set_clock("")
        self.machines.append(machine)
        self.skip(0)
        return machine

    def skip(self, minutes):
        self.offset += minutes * 60
        for machine in self.machines:
            machine.env["FAKETIME"] = f"{self.offset:+.0f}"

    def make_bare(self, name):
        self.host.git("init", "-q", "--bare", "-b", "main", self.folder / name)
        return self.folder / name

    def link(self, files=None):
        self.host.git("remote", "add", "origin", self.bare)
        self.host.commit({**linked(), **(files or {})})
        self.host.git("push", "-q", "-u", "origin", "main")
        self.host.reeve("trust")
        return self.host

    def clone(self, name="phone"):
        machine = self.machine(name)
        machine.git("clone", "-q", self.bare, machine.path, cwd=machine.home)
        return machine

    def git(self, *words, bare=None, **how):
        return self.host.git("--git-dir", bare or self.bare, *words, **how)

    def branches(self, prefix="proposal", bare=None):
        shape = "--format=%(refname:short)"
        return self.git("for-each-ref", shape, f"refs/heads/{prefix}", bare=bare).split()

    def hook(self, name, script):
        path = self.bare / "hooks" / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    @contextlib.contextmanager
    def outage(self):
        away = self.bare.rename(self.folder / "away.git")
        yield
        away.rename(self.bare)


@contextlib.contextmanager
def make_world(folder):
    with WebServer() as web:
        world = World(folder, web)
        try:
            yield world
        finally:
            for machine in world.machines:
                machine.close()


class GitServer(http.server.ThreadingHTTPServer):
    """Serves the repositories in `folder` through git's own backend, to the user bot."""

    def __init__(self, folder, password):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = folder
        self.login = "Basic " + base64.b64encode(f"bot:{password}".encode()).decode()
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.complaint = None
        self.requests = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        self.server.requests += 1
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.complaint:
            status, rest = 503, f"Content-Type: text/plain\r\n\r\n{self.server.complaint}".encode()
        elif self.headers["Authorization"] != self.server.login:
            status, rest = 401, b'WWW-Authenticate: Basic realm="git"\r\n\r\n'
        else:
            status, rest = 200, self.ask_git(body)
        self.wfile.write(b"HTTP/1.0 %d Answer\r\n%s" % (status, rest))

    def ask_git(self, body):
        path, _, query = self.path.partition("?")
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "bot",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        backend = ["git", "http-backend"]
        return subprocess.run(backend, env=env, input=body, capture_output=True, check=True).stdout

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass
