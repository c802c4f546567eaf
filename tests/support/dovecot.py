"""The real Dovecot, on loopback, with one user who has an INBOX and a Sent folder."""

import contextlib
import grp
import imaplib
import os
import pwd
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support import free_port
from support.smtp import parse_mail
from support.tools import server

LOGIN = ("desk@example.test", "p(a)%_1")
CONFIGURATION = """\
base_dir = {root}/run
state_dir = {root}/state
log_path = {log}
protocols = imap
listen = 127.0.0.1
{tls}
disable_plaintext_auth = no
auth_mechanisms = plain login xoauth2
auth_failure_delay = 0
default_login_user = {login_user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
first_valid_gid = 1
mail_location = maildir:{root}/home/Maildir
mail_fsync = never
passdb {{
  driver = passwd-file
  args = {root}/logins
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/home
}}
namespace inbox {{
  inbox = yes
  mailbox Sent {{
    auto = create
    special_use = \\Sent
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


@dataclass
class Dovecot:
    port: int  # offers STARTTLS when there is a certificate
    tls_port: int  # 0 without one
    maildir: Path
    login: tuple

    @property
    def url(self):
        if self.tls_port:
            return f"imaps://127.0.0.1:{self.tls_port}"
        return f"imap://127.0.0.1:{self.port}"

    @contextlib.contextmanager
    def client(self):
        with imaplib.IMAP4("127.0.0.1", self.port, timeout=300) as imap:
            imap.login(*self.login)
            yield imap

    def receive(self, raw, arrived=None, folder="INBOX"):
        """`raw` is bytes or text, and `arrived` is in seconds since 1970."""
        with self.client() as imap:
            reply = imap.append(folder, None, arrived, raw.encode() if type(raw) is str else raw)
            assert reply[0] == "OK", reply

    def fill(self, mails, arrived):
        """Puts many mails (bytes) in the INBOX, far faster than IMAP can."""
        owner = self.maildir.stat()
        for number, raw in enumerate(mails):
            path = self.maildir / "cur" / f"{int(arrived)}.M{number}.fill,S={len(raw)}:2,"
            path.write_bytes(raw)
            os.chown(path, owner.st_uid, owner.st_gid)
            os.utime(path, (arrived, arrived))
        with self.client() as imap:
            imap.select(readonly=True)

    def fetch(self, what, folder):
        with self.client() as imap:
            status, [count] = imap.select(folder, readonly=True)
            assert status == "OK", count
            return imap.fetch("1:*", what)[1] if int(count) else []

    def raw(self, folder="INBOX"):
        return [part[1] for part in self.fetch("(BODY.PEEK[])", folder) if type(part) is tuple]

    def mails(self, folder="INBOX"):
        return [parse_mail(raw) for raw in self.raw(folder)]

    def flags(self, folder="INBOX"):
        """A set for each mail."""
        lines = self.fetch("(FLAGS)", folder)
        return [{flag.decode() for flag in imaplib.ParseFlags(line)} for line in lines]


@contextlib.contextmanager
def dovecot(folder, certificate=None, login=LOGIN):
    """`certificate` is a support.smtp.Certificate. The password also passes as an XOAUTH2 token."""
    program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "this test needs the Debian package dovecot-imapd"
    folder.mkdir(parents=True, exist_ok=True)
    is_root = os.geteuid() == 0
    user = pwd.getpwnam("dovecot") if is_root else pwd.getpwuid(os.geteuid())
    port, tls_port = free_port(), free_port() if certificate else 0
    tls = "ssl = no"
    if certificate:
        tls = f"ssl = yes\nssl_cert = <{certificate.path}\nssl_key = <{certificate.key}"
    # Not under `folder`: Dovecot gives up root, and its sockets need short paths.
    with tempfile.TemporaryDirectory(prefix="dovecot-") as name:
        root = Path(name)
        root.chmod(0o755)
        (root / "home").mkdir()
        os.chown(root / "home", user.pw_uid, user.pw_gid if is_root else -1)
        (root / "logins").write_text(f"{login[0]}:{{PLAIN}}{login[1]}\n")
        (root / "dovecot.conf").write_text(
            CONFIGURATION.format(
                root=root,
                log=folder / "dovecot.log",
                tls=tls,
                port=port,
                tls_port=tls_port,
                user=user.pw_name,
                group=grp.getgrgid(user.pw_gid).gr_name,
                login_user="dovenull" if is_root else user.pw_name,
            )
        )
        argv = [program, "-F", "-c", root / "dovecot.conf"]
        with server(argv, port, log=folder / "dovecot.log", env={}):
            made = Dovecot(port, tls_port, root / "home/Maildir", login)
            assert made.raw() == made.raw("Sent") == []
            yield made
