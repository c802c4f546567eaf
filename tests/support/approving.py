"""An office with two owners and a team member, each with a clone and a key or a login."""

import shutil

from support.github import linked_office
from support.office import OWNER, Office, component, item

RULES_PATH = "policies/office.yaml"
ROLES = {"ada": "owner", "olga": "owner", "tom": "team"}
# Each run drafts one new message, and says what its memory holds.
DRAFT = """
printf -- '---\\nchannel: mail\\nto: client@example.test\\nsubject: Hi\\n---\\n%s\\n' \\
    "$(cat /proc/sys/kernel/random/uuid)" >/out/messages/1.txt
echo drafted
"""
STAFF = {
    **component("clerk", DRAFT, channels=["mail"]),
    **component("mover", "echo original", tier="execute", schedule="0 0 1 1 *"),
    "arm/sender": "",
}


class Person(Office):
    """Someone's own home and checkout."""

    def sign_with(self, key):
        self.git("config", "--global", "gpg.format", "ssh")
        self.git("config", "--global", "user.signingkey", key)

    def pull(self):
        self.git("pull", "-q", "--no-rebase", "--no-edit")

    def push(self, files=None, message="Change the office"):
        """With `files`, it first catches up and commits them."""
        if files is not None:
            self.pull()
            self.commit(files, message)
        self.git("push", "-q", "origin", "HEAD:main")

    def rewind(self, commit):
        self.git("fetch", "-q")
        self.git("reset", "-q", "--hard", commit)
        self.git("push", "-q", "--force", "origin", "HEAD:main")

    def read(self, path):
        return (self.path / path).read_text()

    def edited(self, path, old, new):
        assert old in self.read(path)
        return {path: self.read(path).replace(old, new)}


class Team:
    """`approval` is forge, with `github`, or else signature or branch, on a bare remote or none.

    The host's checkout is ada's. `team.ada` and the others are clones, made on first use, in which
    plain git signs when `approval` is signature.
    """

    def __init__(self, folder, approval, github=None, remote=True, files=None, more=""):
        self.folder, self.approval, self.github = folder, approval, github
        self.clones = 0
        files = STAFF | (files or {})
        people = "".join(self._describe(name) for name in ROLES)
        if github:
            self.host = linked_office(github, folder / "host", files, people, more)
            self.host.__class__ = Person
        else:
            self.host = Person(folder / "host").init()
            more += f"approval: {approval}\n" + "remote: origin\n" * remote
            rules = f"branch: main\ntimezone: UTC\npeople:\n{people}{more}"
            self.host.commit({RULES_PATH: rules, **files})
            self.origin = folder / "origin.git" if remote else self.host.path
            if remote:
                self.host.git("init", "-q", "--bare", "-b", "main", self.origin)
                self.host.git("remote", "add", "origin", self.origin)
                self.host.git("push", "-q", "-u", "origin", "main")
                self.host.reeve("trust")
                for hook in ("pre-commit", "post-commit", "post-merge"):
                    (self.host.path / ".git/hooks" / hook).unlink(missing_ok=True)
        if approval == "signature":
            self.host.sign_with(self.key("ada"))

    def _describe(self, name):
        role = "team" if (self.approval, name) == ("branch", "olga") else ROLES[name]
        email = OWNER if name == "ada" else f"{name}@example.test"
        key = f', ssh_key: "{self.public_key(name)}"' if self.approval == "signature" else ""
        return f"  {name}: {{role: {role}, email: {email}, forge: {name}{key}}}\n"

    def key(self, name):
        path = self.folder / f"{name}.key"
        if not path.exists():
            words = ("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "sample", "-f", path)
            Office(self.folder / "keys").call(*words, cwd=self.folder)
        return path

    def public_key(self, name):
        return self.key(name).with_suffix(".key.pub").read_text().strip()

    def clone(self, name):
        self.clones += 1
        person = Person(self.folder / f"{name}-{self.clones}")
        address = self.github.git_url(name) if self.github else self.origin
        person.git("clone", "-q", address, person.path, cwd=self.folder)
        person.git("config", "--global", "user.name", name)
        if self.approval == "signature":
            person.sign_with(self.key(name))
            person.git("config", "--global", "commit.gpgsign", "true")
        return person

    def __getattr__(self, name):
        if name not in (*ROLES, "bot"):
            raise AttributeError(name)
        setattr(self, name, self.clone(name))
        return getattr(self, name)

    def held(self):
        return {each["path"] for each in self.host.json("accept")}

    def stop(self, name="mover"):
        """Why it may not act, or None."""
        return self.host.json("explain", name)["stopped"]

    def report(self):
        return self.host.run("mover")["report"].strip()

    def propose(self):
        known = {each["id"] for each in self.host.proposals()}
        self.host.run("clerk")
        (new,) = (each for each in self.host.proposals() if each["id"] not in known)
        return new

    def send(self):
        """The recipients of everything that has left."""
        self.host.reeve("send", status=None)
        return sorted(message["To"] for message in self.host.sent())

    def lose_state(self):
        if self.host.state.exists():
            shutil.rmtree(self.host.state)

    def tip(self):
        return self.host.git("ls-remote", "origin", "main").split()[0]


def letter(name="a", **headers):
    return {f"outbox/{name}.txt": item(f"Letter {name}.", **headers)}
