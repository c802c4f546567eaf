"""A stand-in for GitHub Enterprise on loopback, with the one repository ada/office.

Reeve reaches it over HTTP. What people do on its web pages are methods: merge, close, edit and so
on. When GITHUB_OPENAPI names GitHub's OpenAPI description, every request and every reply that a
test has not scripted must agree with it.
"""

import base64
import hashlib
import http.server
import json
import os
import re
import secrets
import subprocess
import threading
import time
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from support import github_shapes as shapes
from support import openapi
from support.office import OWNER, Office
from support.web import DROP, HANG, Handler, Reply

USERS = ("ada", "tom", "olga", "bot", "eve")
REPO = "/repos/ada/office"
ZERO = "0" * 40
PAGE_CAP = 50
PEOPLE = f"""\
  ada: {{role: owner, email: {OWNER}, forge: ada}}
  tom: {{role: team, email: tom@example.test, forge: tom}}
"""


@dataclass
class Pull:
    number: int
    url: str
    author: str
    branch: str
    base: str
    title: str
    body: str
    head: str
    updated: int
    fork: str | None = None  # the owner of the repository that it comes from
    state: str = "open"  # or closed, or merged
    merge: str | None = None
    merger: str | None = None
    comments: list = field(default_factory=list)


@dataclass
class Activity:
    login: str | None
    kind: str
    branch: str
    before: str
    after: str
    at: int


@dataclass
class Call:
    login: str | None
    method: str
    path: str  # under /api/v3, or all of it for git
    query: dict
    headers: object
    body: object
    status: int | None = None

    def __str__(self):
        return f"{self.method} {self.path}?{urlencode(self.query)}"


@dataclass
class Fault:
    pattern: str
    reply: object
    times: float
    after_acting: bool


class GitHub(http.server.ThreadingHTTPServer):
    """`calls` logs the API's requests, and `git_calls` git's.

    `activity` is the record of who moved each branch, oldest first: clear it to forget. After
    `lag()` new entries stay unlisted until `catch_up()`. `skew` is added to the forge's clock.
    """

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = Path(folder)
        self.bare = self.folder / "ada/office.git"
        self.bare.mkdir(parents=True)
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.tokens = {name: f"sample{secrets.token_hex(16)}" for name in USERS}
        self.writers = set(USERS) - {"eve"}
        self.private, self.protected, self.skew = True, False, 0
        self.pulls, self.activity, self.faults, self.problems = [], [], [], []
        self.calls, self.git_calls = [], []
        self.listed, self.owner_type = None, "User"
        self.lock, self.closing = threading.RLock(), threading.Event()
        described = os.environ.get("GITHUB_OPENAPI")
        self.description = described and openapi.load(described)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
        self.git("init", "-q", "--bare", "-b", "main")

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
        assert not self.problems, "\n".join(self.problems)

    # What a test arranges.

    def fail(self, pattern, reply, times=1, after_acting=False):
        """Answers requests whose "METHOD path?query" matches with a Reply, HANG or DROP.

        `reply` may be a function of the Call, which returns one of those, or None to go on as
        usual. `times` may be math.inf; clear `faults` to end it.
        """
        self.faults.append(Fault(pattern, reply, times, after_acting))

    def lag(self):
        self.listed = len(self.activity)

    def catch_up(self):
        self.listed = None

    def git_url(self, user):
        return f"http://{user}:{self.tokens[user]}@127.0.0.1:{self.port}/ada/office.git"

    def git(self, *words, user="ada", input="", **env):
        """Git in the forge's own repository. It leaves no activity."""
        for role in ("AUTHOR", "COMMITTER"):
            env = {f"GIT_{role}_NAME": user, f"GIT_{role}_EMAIL": f"{user}@example.test", **env}
        how = {"env": self.env | env, "input": input, "capture_output": True, "text": True}
        done = subprocess.run(["git", "-C", self.bare, *words], **how)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def branches(self):
        listing = self.git(
            "for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads"
        )
        return dict(line.split() for line in listing.splitlines())

    def now(self):
        return int(time.time()) + self.skew

    # What people do on the web pages.

    def move(self, user, branch, commit, kind=None):
        """Sets a branch, or with None deletes it."""
        with self.lock:
            before = self.branches().get(branch, ZERO)
            self.git("update-ref", f"refs/heads/{branch}", commit or ZERO, before)
            self._moved(user, branch, before, commit or ZERO, kind)

    def edit(self, user, path, text, branch="main", **env):
        """A `text` of None deletes the file. `env` may forge GIT_AUTHOR_EMAIL and the like."""
        index = {"GIT_INDEX_FILE": str(self.folder / "index")}
        with self.lock:
            blob = None if text is None else self.git("hash-object", "-w", "--stdin", input=text)
            entry = f"100644 {blob}\t{path}\n" if blob else f"0 {ZERO}\t{path}\n"
            self.git("read-tree", branch, **index)
            self.git("update-index", "--index-info", input=entry, **index)
            tree = self.git("write-tree", **index)
            words = ("commit-tree", tree, "-p", branch, "-m", f"Update {path}")
            self.move(user, branch, self.git(*words, user=user, **env))

    def merge(self, user, pull, method="merge", kind="pr_merge"):
        """`method` is merge, squash or rebase. As on GitHub, a rebase always makes new commits."""
        with self.lock:
            assert pull.state == "open"
            if method == "rebase":
                commit = self._rebase(user, pull)
            else:
                tree = self.git("merge-tree", "--write-tree", pull.base, pull.head)
                words = ["commit-tree", tree, "-p", pull.base]
                if method == "merge":
                    subject = f"Merge pull request #{pull.number} from ada/{pull.branch}"
                    words += ["-p", pull.head, "-m", subject, "-m", pull.title]
                else:
                    words += ["-m", f"{pull.title} (#{pull.number})"]
                commit = self.git(*words, user=user)
            self._change(pull, state="merged", merge=commit, merger=user)
            self.move(user, pull.base, commit, kind)

    def comment(self, user, pull, text):
        self._change(pull, comments=[*pull.comments, (user, text, self.now())])

    def close(self, pull):
        self._change(pull, state="closed")

    def reopen(self, user, pull):
        """Restores the branch first, if it is gone."""
        with self.lock:
            if pull.branch not in self.branches():
                self.move(user, pull.branch, pull.head)
            self._change(pull, state="open")

    def open_pull(self, user, branch, title="Sample", body="", base="main", fork=None, head=None):
        with self.lock:
            number = len(self.pulls) + 1
            url = f"{self.url}/ada/office/pull/{number}"
            head = head or self.branches()[branch]
            self.git("update-ref", f"refs/pull/{number}/head", head)
            self.pulls.append(
                Pull(number, url, user, branch, base, title, body, head, self.now(), fork)
            )
            return self.pulls[-1]

    def _change(self, pull, **fields):
        with self.lock:
            vars(pull).update(fields, updated=self.now())

    def _rebase(self, user, pull):
        tree = self.folder / "rebase"
        self.git("worktree", "add", "-q", "--detach", tree, pull.head)
        self.git("-C", tree, "rebase", "-q", "--force-rebase", pull.base, user=user)
        commit = self.git("-C", tree, "rev-parse", "HEAD")
        self.git("worktree", "remove", tree)
        return commit

    def _contains(self, tip, commit):
        return not self.git("rev-list", "-1", commit, f"^{tip}")

    def _moved(self, user, branch, before, after, kind=None):
        if ZERO in (before, after):
            kind = "branch_creation" if before == ZERO else "branch_deletion"
        kind = kind or ("push" if self._contains(after, before) else "force_push")
        self.activity.append(Activity(user, kind, branch, before, after, self.now()))
        for pull in [each for each in self.pulls if each.state == "open" and not each.fork]:
            if pull.branch == branch and after == ZERO:
                self.close(pull)
            elif pull.branch == branch:
                self.git("update-ref", f"refs/pull/{pull.number}/head", after)
                self._change(pull, head=after)
            elif pull.base == branch and kind == "push" and self._contains(after, pull.head):
                self._change(pull, state="merged", merge=after, merger=user)

    # What Reeve reaches.

    def answer(self, call, is_api):
        with self.lock:
            (self.calls if is_api else self.git_calls).append(call)
            matches = (f for f in self.faults if f.times > 0 and re.search(f.pattern, str(call)))
            if fault := next(matches, None):
                fault.times -= 1
        if is_api and self.description:
            self.description.check_request(call.method, call.path, call.query, call.body)
        serve = self._serve_api if is_api else self._serve_git
        usual = serve(call) if fault and fault.after_acting else None
        scripted = fault and (fault.reply(call) if callable(fault.reply) else fault.reply)
        return scripted or usual or serve(call)

    def _serve_git(self, call):
        is_push = "receive-pack" in str(call)
        if not call.login and (self.private or is_push):
            return Reply(401, "", {"WWW-Authenticate": 'Basic realm="sample"'})
        if call.login not in self.writers and (self.private or is_push):
            return Reply(403, "")
        env = self.env | {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": call.login or "",
            "REQUEST_METHOD": call.method,
            "PATH_INFO": call.path,
            "QUERY_STRING": urlencode(call.query),
            "CONTENT_TYPE": call.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": call.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": call.headers.get("Git-Protocol", ""),
        }
        moves = is_push and call.method == "POST"
        with self.lock:
            old = self.branches() if moves else {}
            argv = ["git", "http-backend"]
            output = subprocess.run(argv, env=env, input=call.body, capture_output=True).stdout
            new = self.branches() if moves else {}
            for branch in sorted(old | new):
                if old.get(branch) != new.get(branch):
                    self._moved(call.login, branch, old.get(branch, ZERO), new.get(branch, ZERO))
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Reply(int(headers.pop("Status", "200")[:3]), body, headers)

    def _serve_api(self, call):
        assert call.headers["User-Agent"] and call.headers["X-GitHub-Api-Version"]
        if not call.login:
            return Reply(401, {"message": "Bad credentials"})
        with self.lock:
            reply = self._route(call)
        if self.description:
            self.description.check_reply(call.method, call.path, reply.status, reply.body)
        if call.method == "GET" and reply.status == 200:
            tag = f'W/"{hashlib.sha256(json.dumps(reply.body).encode()).hexdigest()}"'
            reply.headers = {**(reply.headers or {}), "ETag": tag}
            if call.headers["If-None-Match"] == tag:
                return Reply(304, "", {"ETag": tag})
        return reply

    def _route(self, call):
        missing = Reply(404, {"message": "Not Found"})
        if call.path == "/user":
            return Reply(200, shapes.account(call.login))
        if not f"{call.path}/".startswith(f"{REPO}/"):
            return missing
        if self.private and call.login not in self.writers:
            return missing
        match [call.method, *call.path.split("/")[4:]]:
            case ["GET"]:
                rights = {"admin": False, "pull": True, "push": call.login in self.writers}
                more = {
                    "permissions": rights,
                    "owner": shapes.user("ada") | {"type": self.owner_type},
                }
                return Reply(200, shapes.repository("ada", self.private) | more)
            case ["GET", "branches", name]:
                tip = self.branches().get(name)
                return Reply(200, shapes.branch(name, tip, self.protected)) if tip else missing
            case ["GET", "activity"]:
                return self._list_activity(call)
            case ["GET", "pulls"]:
                return self._list_pulls(call)
            case ["POST", "pulls"]:
                return self._create_pull(call.login, **call.body)
            case ["PATCH", "pulls", number]:
                return self._edit_pull(self.pulls[int(number) - 1], call.body)
            case ["GET", "issues", number, "comments"]:
                comments = list(enumerate(self.pulls[int(number) - 1].comments))
                return self._page(call, comments, lambda each: shapes.comment(each[0], *each[1]))
        raise AssertionError("the stand-in does not serve this")

    def _page(self, call, entries, shape, key="page"):
        size = min(int(call.query.get("per_page", 30)), PAGE_CAP)
        number = int(call.query.get(key, 1))
        # GitHub's links name the repository by its number.
        address = f"{self.url}/api/v3/repositories/1{call.path.removeprefix(REPO)}"
        others = {
            "prev": number > 1 and number - 1,
            "next": number * size < len(entries) and number + 1,
        }
        links = [
            f'<{address}?{urlencode(call.query | {key: other})}>; rel="{relation}"'
            for relation, other in others.items()
            if other
        ]
        page = [shape(each) for each in entries[(number - 1) * size : number * size]]
        return Reply(200, page, {"Link": ", ".join(links)} if links else {})

    def _list_activity(self, call):
        branch = call.query.get("ref", "").removeprefix("refs/heads/")
        entries = [
            e for e in enumerate(self.activity[: self.listed]) if branch in ("", e[1].branch)
        ]
        return self._page(call, entries[::-1], lambda each: shapes.activity(*each), "after")

    def _list_pulls(self, call):
        state, by_update = call.query.get("state", "open"), call.query.get("sort") == "updated"
        pulls = [
            p for p in self.pulls if state == "all" or (p.state == "open") == (state == "open")
        ]
        pulls.sort(key=lambda pull: (by_update and pull.updated, pull.number))
        is_rising = call.query.get("direction", "asc" if by_update else "desc") == "asc"
        return self._page(call, pulls if is_rising else pulls[::-1], shapes.listed_pull)

    def _objection(self, branch, base, body):
        if len(body) > 65536:
            return "body is too long"
        if branch not in self.branches():
            return "the branch does not exist"
        if any(
            (p.state, p.branch, p.base, p.fork) == ("open", branch, base, None) for p in self.pulls
        ):
            return "a pull request already exists"
        return self._contains(base, branch) and "there are no commits between the branches"

    def _create_pull(self, login, head, base, title, body):
        if objection := self._objection(head, base, body):
            return _invalid(objection)
        return Reply(201, shapes.whole_pull(self.open_pull(login, head, title, body, base)))

    def _edit_pull(self, pull, fields):
        state = fields.get("state", pull.state)
        if pull.state == "merged" and state != "merged":
            return _invalid("it is merged")
        if (pull.state, state) == ("closed", "open"):
            if objection := self._objection(pull.branch, pull.base, ""):
                return _invalid(objection)
            if not self._contains(pull.branch, pull.head):
                return _invalid("the branch was recreated")
            pull.head = self.branches()[pull.branch]
        if len(fields.get("body", "")) > 65536:
            return _invalid("body is too long")
        self._change(pull, **fields)
        return Reply(200, shapes.whole_pull(pull))


def _invalid(why):
    errors = [{"resource": "PullRequest", "code": "custom", "message": why}]
    return Reply(422, {"message": "Validation Failed", "errors": errors, "documentation_url": ""})


class _Handler(Handler):
    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return body

    def date_time_string(self, _=None):
        return super().date_time_string(self.server.now())

    def login(self):
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        if scheme == "Basic":
            token = base64.b64decode(token).decode().partition(":")[2]
        return next((name for name, own in self.server.tokens.items() if own == token), None)

    def answer(self):
        path, _, query = self.path.partition("?")
        is_api, body = path.startswith("/api/v3/"), self.read_body()
        if is_api:
            path, body = path.removeprefix("/api/v3"), json.loads(body) if body else None
        call = Call(self.login(), self.command, path, dict(parse_qsl(query)), self.headers, body)
        try:
            reply = self.server.answer(call, is_api)
        except Exception:
            self.server.problems.append(f"{call}\n{traceback.format_exc()[-2000:]}")
            reply = Reply(400, {"message": "the stand-in found a problem"})
        if reply not in (HANG, DROP):
            call.status = reply.status
        self.give(reply)

    do_GET = do_POST = do_PATCH = answer


def linked_office(github, home, files=None, people=PEOPLE, more=""):
    """An Office.init() with `files`, hosted on the stand-in with the bot's token.

    Its `origin` pushes as ada. `more` is added to policies/office.yaml.
    """
    office = Office(home).init()
    forge = f'{{kind: github, url: "{github.url}", repo: ada/office, token: forge-token}}'
    rules = f"branch: main\ntimezone: UTC\npeople:\n{people}forge: {forge}\n{more}"
    office.commit({"policies/office.yaml": rules, **(files or {})})
    office.reeve("secret", "set", "forge-token", input=github.tokens["bot"])
    office.git("remote", "add", "origin", github.git_url("ada"))
    office.git("push", "-q", "-u", "origin", "main")
    office.reeve("trust")
    for hook in ("pre-commit", "post-commit", "post-merge"):
        (office.path / ".git/hooks" / hook).unlink(missing_ok=True)
    return office
