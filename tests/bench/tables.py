"""What each kind of table source costs, at a usual size and at ten times that."""

import csv
import json
import os
from urllib.parse import parse_qs, urlsplit

from mailboxes import measure, show
from timing import new_office, scaled

from support.tables import Table
from support.web import Reply, WebServer

PAGE = 100
COUNT = "grep -o example.test /in/rows/items.json | wc -l"


def make_rows(count):
    return [
        {
            "number": number,
            "title": f"Sample job {number}, for a boiler",
            "body": "A sample line of no interest to anyone.",
            "state": "open",
            "amount": number / 4,
            "created_at": "2027-01-01T09:00:00Z",
            "updated_at": "2027-01-02T09:00:00Z",
            "html_url": f"https://example.test/{number}",
        }
        for number in range(1, count + 1)
    ]


def csv_file(office, web, rows):
    with open(office.home / "rows", "w", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    return {"kind": "csv", "path": "~/rows"}


def json_file(office, web, rows):
    (office.home / "rows").write_text(json.dumps(rows))
    return {"kind": "json", "path": "~/rows"}


def http(office, web, rows):
    pages = [json.dumps(rows[start : start + PAGE]) for start in range(0, len(rows), PAGE)]

    def answer(request):
        [number] = map(int, parse_qs(urlsplit(request.path).query).get("page", [1]))
        link = {"Link": f'<?page={number + 1}>; rel="next"'} if number < len(pages) else None
        return Reply(body=pages[number - 1], headers=link)

    web.default = answer
    office.reeve("secret", "set", "key", input="sample-key")
    return {"kind": "http", "url": web.url, "token": "key"}


def issues(office, web, rows):
    return http(office, web, rows) | {"kind": "issues", "forge": "github", "repo": "ada/site"}


def source(folder, options, kind):
    with new_office(folder) as office, WebServer() as web:
        table = Table(office, COUNT)
        for count in (scaled(10_000, options), scaled(100_000, options)):
            table.declare(**kind(office, web, make_rows(count)))
            office.run("reader")
            show(f"{count} rows", [measure(office, "reader") for _ in range(options.rounds or 5)])
            run = office.json("log", office.json("log", "reader")[0]["id"])
            assert int(run["report"]) == count, run["outcome"]
        if "path" in table.keys:
            kind(office, web, make_rows(200_001))
            assert "limit of 200000 items" in table.fault()
            show("200001 rows, refused", [measure(office, "reader")])
            os.truncate(office.home / "rows", 2**30)
            assert "limit of 64 MiB" in table.fault()
            show("1 GiB, refused", [measure(office, "reader")])
