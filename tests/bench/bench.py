"""Times Reeve, beside what it replaces. docs/benchmarks.md gives the method."""

import argparse
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

import accounts
import commands
import idle
import mailboxes
import react
import repositories
import sandboxes
import shapes
import tables
import talk
import work

ROWS = {
    "run-small": partial(work.run, files=20),
    "run-few": partial(work.run, files=10_000),
    "run-wide": partial(work.run, files=10_000, sees_all=True),
    "run-all": partial(work.run, files=10_000, reads_all=True),
    "run-all-cold": partial(work.run, files=10_000, reads_all=True, is_cold=True),
    "run-shapes": shapes.runs,
    "send": work.send,
    "gateway": work.gateway,
    "maildir": partial(mailboxes.source, kind=mailboxes.maildir),
    "mbox": partial(mailboxes.source, kind=mailboxes.mbox),
    "imap": partial(mailboxes.source, kind=mailboxes.imap),
    "csv": partial(tables.source, kind=tables.csv_file),
    "json": partial(tables.source, kind=tables.json_file),
    "http": partial(tables.source, kind=tables.http),
    "issues": partial(tables.source, kind=tables.issues),
    "git": repositories.source,
    "equipment": sandboxes.equipment,
    "proxy": sandboxes.proxy,
    "broker": talk.broker,
    "task": talk.task,
    "matrix-gap": accounts.gap,
    "matrix-answer": accounts.answer,
    "disarm": react.disarm,
    "merge": react.merge,
    "idle": idle.commands,
    "commands": commands.every_command,
    "daemon": idle.daemon,
}


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of: {' '.join(ROWS)}")
    parser.add_argument("--baseline", type=Path, help="the folder with propose.sh and send.sh")
    parser.add_argument("--rounds", type=int, help="samples of each side, for every row")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each large size")
    options = parser.parse_args()
    for row in set(options.rows) - set(ROWS):
        parser.error(f"no row is called {row}; choose from: {' '.join(ROWS)}")
    if options.scale <= 0 or (options.rounds is not None and options.rounds < 1):
        parser.error("--scale and --rounds must be above zero")
    if options.baseline:
        options.baseline = options.baseline.resolve()
        for script in ("propose.sh", "send.sh"):
            if not (options.baseline / script).is_file():
                parser.error(f"{options.baseline} has no {script}")
    return options


def main():
    options = read_options()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.2f}, in {tempfile.gettempdir()}")
    for row in options.rows or ROWS:
        folder = Path(tempfile.mkdtemp(prefix="reeve-bench-"))
        print(f"\n{row}", flush=True)
        try:
            ROWS[row](folder, options)
        finally:
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
