"""An office with one table source, `rows`, and a component that reports what it was given."""

import json

from support.office import component

SCRIPT = """
    cat /in/rows/items.json
    test ! -e /in/rows/truncated || echo '
    truncated'
"""


class Table:
    def __init__(self, office, script=SCRIPT):
        self.office = office
        self.keys = None
        office.write(component("reader", script, tier="read", sources=["rows"]))

    def declare(self, **keys):
        if keys != self.keys:
            self.keys = keys
            self.office.commit({"policies/sources.yaml": f"rows: {json.dumps(keys)}\n"})
        return self

    def save(self, content, name="rows.csv", **keys):
        """Declares a file on the host."""
        path = self.office.home / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.declare(kind="csv" if name.endswith("csv") else "json", path=str(path), **keys)

    def items(self, truncated=False):
        report = self.office.run("reader")["report"]
        items, end = json.JSONDecoder().raw_decode(report)
        assert report[end:].split() == ["truncated"] * truncated
        return items

    def fault(self):
        return self.office.run("reader", outcome="blind")["cause"]

    def problems(self):
        done = self.office.reeve("check", status=1)
        return done.stdout + done.stderr


def files_with(folder, text):
    """The files below `folder` that hold `text`."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    return [path for path in files if text.encode() in path.read_bytes()]
