"""A stand-in IMAP server, with just the commands that Reeve sends and a hook for faults."""

import base64
import re
import socketserver
import threading
import time
from dataclasses import dataclass

USER, PASSWORD = "desk@example.test", "p(a)%_1"
SILENCE, HANG_UP = object(), object()


@dataclass
class Stored:
    raw: bytes
    arrived: float
    is_deleted: bool = False


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.wfile.write(b"* OK ready\r\n")
        for line in self.rfile:
            tag, _, command = line.decode().rstrip().partition(" ")
            self.server.commands.append(command)
            reply = self.server.fault(command) or self.answer(command)
            if reply is HANG_UP:
                return
            if reply is not SILENCE:
                untagged, verdict = (b"", reply) if type(reply) is str else reply
                self.wfile.write(untagged + f"{tag} {verdict}\r\n".encode())

    def answer(self, command):
        server = self.server
        if command == "CAPABILITY":
            return b"* CAPABILITY IMAP4rev1 SASL-IR AUTH=PLAIN AUTH=XOAUTH2\r\n", "OK"
        if command.startswith("AUTHENTICATE"):
            words = re.split("[\0\1]", base64.b64decode(command.split()[2]).decode())
            return "OK" if {PASSWORD, f"auth=Bearer {PASSWORD}"} & set(words) else "NO wrong"
        if command.startswith("EXAMINE"):
            state = f"* {len(server.mails)} EXISTS\r\n* OK [UIDVALIDITY {server.validity}] ok\r\n"
            return state.encode(), "OK [READ-ONLY]"
        if command.startswith("UID SEARCH"):
            return f"* SEARCH{''.join(f' {u}' for u in self.search(command))}\r\n".encode(), "OK"
        if command.startswith("UID FETCH"):
            uids = [int(uid) for uid in command.split()[2].split(",")]
            return b"".join(self.fetch(u, command) for u in uids if u in server.mails), "OK"
        return "OK" if command == "LOGOUT" else "BAD unknown command"

    def search(self, command):
        mails = self.server.mails
        match command.split()[2:]:
            case ["DELETED"]:
                return [uid for uid in mails if mails[uid].is_deleted]
            case ["UID", uid]:
                return {int(uid)} & set(mails)
            case ["UNDELETED", "OR", "SINCE", date, _]:
                since = time.mktime(time.strptime(date, "%d-%b-%Y"))
                found = [uid for uid in mails if mails[uid].arrived >= since or uid == max(mails)]
            case ["UNDELETED", numbers]:
                found = list(mails)[int(numbers.removesuffix(":*")) - 1 :]
        return [uid for uid in found if not mails[uid].is_deleted]

    def fetch(self, uid, command):
        mail = self.server.mails[uid]
        header, _, body = mail.raw.partition(b"\r\n\r\n")
        section = re.search(r"BODY\.PEEK\[(.*)\]", command)[1]
        data = {"": mail.raw, "TEXT": body}.get(section, header + b"\r\n\r\n")
        date = time.strftime("%d-%b-%Y %H:%M:%S +0000", time.gmtime(mail.arrived))
        start = f'* 1 FETCH (INTERNALDATE "{date}" BODY[{section}] {{{len(data)}}}\r\n'
        return start.encode() + data + f" RFC822.SIZE {len(mail.raw)} UID {uid})\r\n".encode()


class ImapServer(socketserver.ThreadingTCPServer):
    """`fault(command)` may give a verdict, (untagged bytes, verdict), SILENCE or HANG_UP."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"imap://127.0.0.1:{self.server_address[1]}"
        self.mails, self.commands = {}, []
        self.validity, self.next_uid = 1, 10
        self.fault = lambda _: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def receive(self, text, arrived):
        self.mails[self.next_uid] = Stored(text.replace("\n", "\r\n").encode(), arrived)
        self.next_uid += 1

    def renumber(self):
        self.validity += 1
        self.mails = dict(enumerate(reversed(self.mails.values()), 1))
        self.next_uid = len(self.mails) + 1

    def downloads(self):
        """The UIDs that were asked for whole."""
        return [int(each.split()[2]) for each in self.commands if "BODY.PEEK[]" in each]
