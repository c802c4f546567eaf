"""An office whose clock a test sets, and whose alarms go to a webhook that the test reads."""

import contextlib
import fcntl
import os
import struct
import time
from datetime import UTC, datetime, timedelta

from support import wait_for
from support.office import RULES, Office
from support.web import WebServer

MONDAY = datetime(2027, 3, 1, tzinfo=UTC)
DAILY = "0 7 * * *"
# Runs until `release`. Its /scratch must be kept, since that is how the test reaches it.
HELD = "touch /scratch/in; until [ -e /scratch/go ]; do sleep 0.02; done; rm /scratch/*; echo done"


def moment(clock, day=0):
    """ "HH:MM" or "HH:MM:SS", so many days after MONDAY."""
    parts = zip(("hours", "minutes", "seconds"), map(int, clock.split(":")), strict=False)
    return MONDAY + timedelta(days=day, **dict(parts))


class ClockedOffice(Office):
    def __init__(self, home, web, name="office"):
        super().__init__(home, name)
        self.web = web
        self.heard = 0

    def route(self, channel=None, more=""):
        channel = channel or f'{{kind: webhook, url: "{self.web.url}/alarm"}}'
        self.commit(
            {
                "policies/office.yaml": f"{RULES}alarms: {{channel: phone{more}}}\n",
                "policies/channels.yaml": "mail: {kind: maildir, path: ~/sent}\n"
                f"phone: {channel}\n",
            }
        )

    def route_with_ping(self):
        self.route(more=f', ping: "{self.web.url}/ping"')

    def at(self, clock, day=0):
        self.now = moment(clock, day) if isinstance(clock, str) else clock
        self.set_clock(self.now.strftime("%Y-%m-%d %H:%M:%S"))
        return self

    def flow_from(self, clock, day=0):
        """One running clock for all later programs, which a daemon and its children need."""
        self.at(clock, day)
        self.env["FAKETIME"] = f"{self.now.timestamp() - time.time():+.0f}"

    def tick(self, *words, status=0):
        done = self.reeve("tick", *words, status=status)
        assert status != 0 or not done.stdout + done.stderr, done
        return done

    def runs(self, name):
        """Oldest first."""
        return self.json("log", name, "-n", "100000")[::-1]

    def outcomes(self, name):
        return [run["outcome"] for run in self.runs(name)]

    def health(self, name):
        components = self.json("status", status=None)["components"]
        return next(each["health"] for each in components if each["name"] == name)

    def told(self):
        posts = [request.json for request in self.web.requests if request.path == "/alarm"]
        return [f"{post['subject']}\n{post['text']}" for post in posts]

    def news(self):
        """The messages since the last call."""
        told = self.told()
        fresh, self.heard = told[self.heard :], len(told)
        return fresh

    def hear(self, *phrases):
        """Checks that there is exactly one new message, with all of these in it."""
        news = self.news()
        assert len(news) == 1, news
        assert all(phrase in news[0] for phrase in phrases), news[0]
        return news[0]

    def pings(self):
        return sum(request.path == "/ping" for request in self.web.requests)

    def receive_now(self, name, subject="Hello"):
        """Dated before it is delivered, since a daemon looks at once."""
        draft = self.home / "inbox/tmp" / name
        draft.write_text(f"From: client@example.test\nSubject: {subject}\n\nA question.\n")
        os.utime(draft, (self.now.timestamp(),) * 2)
        draft.rename(self.home / "inbox/new" / name)

    def hire_held(self, name, **keys):
        self.hire(name, HELD, scratch="keep", **keys)

    def scratch(self, name):
        return self.state / "work" / name / "scratch"

    def wait_until_running(self, name):
        wait_for((self.scratch(name) / "in").exists, f"{name} to start")

    def release(self, name):
        (self.scratch(name) / "go").touch()

    @contextlib.contextmanager
    def holding(self, lock):
        """Holds one of the host's locks, as a process that is stuck would."""
        path = self.home / ".config/reeve/hosts" / self.state.name / "locks" / lock
        path.parent.mkdir(exist_ok=True)
        with open(path, "w") as file:
            fcntl.fcntl(file, fcntl.F_OFD_SETLKW, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0))
            yield


@contextlib.contextmanager
def clocked_office(folder):
    """It is Monday 06:00."""
    with WebServer() as web:
        office = ClockedOffice(folder / "home", web).at("06:00")
        try:
            office.init().route()
            yield office
        finally:
            office.close()
