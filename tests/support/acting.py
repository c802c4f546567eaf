"""Components that ask for actions, and the other repositories that they work on."""

import json
import shlex
import shutil

from support.office import RULES, component


def ask(*actions):
    """A script that leaves each action, or each text as it is, in /out/actions."""
    texts = [each if isinstance(each, str) else json.dumps(each) for each in actions]
    lines = [
        f"printf %s {shlex.quote(text)} >/out/actions/{number}.json\n"
        for number, text in enumerate(texts, 1)
    ]
    return "".join(lines) + "echo asked\n"


def action(name, channel="board", key=None, **params):
    return {"channel": channel, "action": name, "params": params} | ({"key": key} if key else {})


def policy(name, rules):
    return {f"policies/{name}.yaml": json.dumps(rules, default=str, ensure_ascii=False).encode()}


def armed(name, script, **keys):
    return component(name, script, tier="execute", **keys) | {f"arm/{name}": ""}


def effects(office, result):
    """The state of each effect of a job's only run."""
    [run] = result["runs"]
    return [effect["state"] for effect in office.json("log", run["id"])["effects"]]


def problems(office, files):
    """What `check` says of these files."""
    office.write(files)
    done = office.reeve("check", status=1)
    return done.stdout + done.stderr


def lose_state(office):
    shutil.rmtree(office.state)


def link(office):
    """Moves the trusted branch to a bare repository, which it returns."""
    bare = office.home / "remote.git"
    office.git("init", "-q", "--bare", "-b", "main", bare)
    office.git("remote", "add", "origin", bare)
    office.commit({"policies/office.yaml": RULES + "remote: origin\n"})
    office.git("push", "-q", "-u", "origin", "main")
    office.reeve("trust")
    return bare


class Site:
    """The source `site`, and a person's checkout: of it, or with `bare` false, the thing itself."""

    def __init__(self, office, bare=True):
        self.office, self.is_bare = office, bare
        self.work = office.home / "site"
        self.path = office.home / "site.git" if bare else self.work
        office.git("init", "-q", "-b", "main", self.work)
        if bare:
            office.git("init", "-q", "--bare", "-b", "main", self.path)
            self.person("remote", "add", "origin", self.path)
        self.commit({"prices/list.txt": "1\n", "index.html": "Sample\n"}, "Begin")
        self.declare()

    def declare(self, **keys):
        self.office.commit(policy("sources", {"site": {"kind": "git", "path": self.path, **keys}}))

    def git(self, *words, **how):
        return self.office.git(*words, cwd=self.path, **how)

    def person(self, *words, **how):
        return self.office.git(*words, cwd=self.work, **how)

    def publish(self, branch="main"):
        if self.is_bare:
            self.person("push", "-q", "origin", f"HEAD:refs/heads/{branch}")

    def commit(self, files, message="Edit", branch="main"):
        self.office.write({self.work / name: text for name, text in files.items()})
        self.person("add", "-A")
        self.person("commit", "-q", "--allow-empty", "-m", message)
        self.publish(branch)
        return self.person("rev-parse", "HEAD")

    def merge(self, branch, squash=False):
        if self.is_bare:
            self.person("fetch", "-q")
        name = f"origin/{branch}" if self.is_bare else branch
        self.person("merge", "-q", "--no-commit", "--squash" if squash else "--no-ff", name)
        self.commit({}, "Take it")

    def heads(self):
        lines = self.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)")
        return dict(line.split() for line in lines.splitlines())

    def price(self, branch="main"):
        return self.git("show", f"{branch}:prices/list.txt")
