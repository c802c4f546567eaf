"""The csv and json sources: files as people and spreadsheets save them."""

import csv
import io
import json
import os
import random
import subprocess
import time

import pytest

from support import BUILD
from support.tables import Table

CLEAN = 'id,client,amount\n114,"Müller, Zoë",12.50\n115,"two\nlines",\n'
ITEMS = [
    {"id": "114", "client": "Müller, Zoë", "amount": "12.50"},
    {"id": "115", "client": "two\nlines", "amount": ""},
]
SEMICOLONS = 'id;client;amount\n114;Müller, Zoë;12.50\n115;"two\nlines";\n'
TABS = SEMICOLONS.replace(";", "\t")


@pytest.fixture
def table(office):
    return Table(office)


@pytest.fixture
def parse(tmp_path):
    """reeve-parse alone: gives the items, or the message."""

    def run(content, format="csv", **settings):
        (tmp_path / "table").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        (tmp_path / "settings.json").write_text(json.dumps({"format": format, **settings}))
        subprocess.run([BUILD / "reeve-parse", "table", tmp_path, tmp_path], check=True)
        result = json.loads((tmp_path / "items.json").read_bytes())
        return result if isinstance(result, list) else result["error"]

    return run


SAVED = {
    "clean": CLEAN,
    "mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "unicode text": ("\ufeff" + TABS.replace("\n", "\r\n")).encode("utf-16-le"),
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "semicolons": SEMICOLONS,
    "bars": SEMICOLONS.replace(";", "|"),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "quoted sep line": '\ufeff"sep=^"\n' + SEMICOLONS.replace(";", "^"),
    "blank rows": "\n  \n" + CLEAN.replace("\n114", "\n\n,,\n , ,\n114") + ",,,,\n\n",
    "trailing separators": 'id,client,amount,,\n114,"Müller, Zoë",12.50\n115,"two\nlines",,,,\n',
    "empty first column": ',,,\n,id,client,amount\n,114,"Müller, Zoë",12.50\n,115,"two\nlines",\n',
    "padded header": CLEAN.replace("id,client,amount", ' id ," client ",amount\u00a0'),
    "title": "Open invoices\n" + CLEAN,
    "titles from a sheet": '"Invoices, open",,\nMarch 2027,,\n,,\n' + CLEAN,
    "title with another separator": "Invoices, open\n\n" + SEMICOLONS,
}


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_table_gives_the_items_of_the_clean_one(parse, name):
    assert parse(SAVED[name]) == ITEMS


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("name;sum\nAda;1,50\n", [{"name": "Ada", "sum": "1,50"}]),
        ("Sums, net\nname;sum\nAda;1,50\n", [{"name": "Ada", "sum": "1,50"}]),
        ("name,tags\nAda,a;b;c\n", [{"name": "Ada", "tags": "a;b;c"}]),
        ('a;b\n1;"x,y\nx,y\nx,y\nx,y"\n', [{"a": "1", "b": "x,y\nx,y\nx,y\nx,y"}]),
        ('part,size\npipe,5" wide\n', [{"part": "pipe", "size": '5" wide'}]),
        ("a\tb\tc\n\t x \t\n", [{"a": "", "b": "x", "c": ""}]),
        ('a,b\n" x ",007\n', [{"a": " x ", "b": "007"}]),
        ('#,"Due\ndate"\n1,x\n', [{"#": "1", "Due date": "x"}]),
        ("email\na@example.test\n", [{"email": "a@example.test"}]),
        ("a,b\n", []),
    ],
)
def test_values_stay_as_they_were_typed(parse, text, items):
    assert parse(text) == items


@pytest.mark.parametrize(
    ("content", "said", "key", "value", "first"),
    [
        ("a;b,c\n1;2,3\n", "line 1: two separators", "separator", ";", {"a": "1", "b,c": "2,3"}),
        (
            "Sums,net\na,b,c\n1,2,3\n",
            "line 2: the number of",
            "header",
            2,
            dict(a="1", b="2", c="3"),
        ),
        ("Made,2027-03-01\na,b\n1,2\n", "line 1: column 2 is a", "header", 2, dict(a="1", b="2")),
        ("who,2026\nAda,1\n", "line 1: column 2 is a", "header", 1, {"who": "Ada", "2026": "1"}),
        ("Clients\n\nwho\nAda\n", "line 1: this may be a title", "header", 3, {"who": "Ada"}),
        (",Title\na,b\nx,y\n", "line 1: this may be a title", "header", 2, dict(a="x", b="y")),
        (b"a,b\r\r1,\xe9\r", "line 3: this is not UTF-8", "encoding", "cp1252", dict(a="1", b="é")),
        (b"a\0\n\0b\0", "line 1: there is a NUL", "encoding", "UTF-16LE", {"a": "b"}),
    ],
)
def test_what_is_ambiguous_names_the_key_that_settles_it(parse, content, said, key, value, first):
    message = parse(content)
    assert message.startswith(said) and f"{key}:" in message
    assert parse(content, **{key: value}) == [first]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("a,b, a\n1,2,3\n", "line 1: column 3 repeats"),
        ("a,,c\n1,,3\n1,2,3\n", "line 3: column 2 has a value, but no name on line 1"),
        (
            'a,b\n"1\n1",2\n3\n',
            "line 4: the number of values is 1, but the header on line 1 names 2",
        ),
        ("a,b\n1,2,3\n", "line 2: the number of values is 3"),
        ("name;sum\nAda;x,y;z\nBob;x,y\n", "line 2: the number of values is 3"),
        ('a,b\n1,"open\n2,x\n', "line 2: a value opens with a quote"),
        ('a,b\n1,"open\n2,"x"\n', "line 2: a value opens with a quote"),
        ('a,b\n1,"', "line 2: a value opens with a quote"),
        (b"a,b\n1,\xc3", "line 2: this is not UTF-8"),
        (b"\xff\xfea\0\n\0b", "line 2: this is not UTF-16"),
        ("", "it is empty"),
        ("a,b\n" + "," * 20000, "line 2: this passes the limit of 16384 columns"),
    ],
)
def test_a_malformed_table_is_refused_with_its_line(parse, content, said):
    assert parse(content).startswith(said)


def test_a_header_line_that_is_not_there_is_refused(parse):
    for line in (1, 9):
        assert parse("\na,b\n1,2\n", header=line).startswith(f"line {line}: no header")


def random_table(chance):
    def text():
        return "".join(chance.choices('ab7é表😀,;\t|"\n\\ ', k=chance.randrange(6))).strip()

    names = [f"name {number}" for number in range(chance.randint(2, 5))]
    return [
        {name: text() if index else f"x{text()}" for index, name in enumerate(names)}
        for _ in range(chance.randint(1, 6))
    ]


def save_somehow(items, chance):
    separator, out = chance.choice(",;\t"), io.StringIO()
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(out, delimiter=separator, quoting=quoting, lineterminator="\n")
    before, after = [""] * chance.randrange(2), [""] * chance.randrange(3)
    header = [" " * chance.randrange(2) + name + " " * chance.randrange(2) for name in items[0]]
    titles = [["Sample report", *[""] * chance.randrange(3)]] * chance.randrange(3)
    if chance.random() < 0.2:
        out.write(f"sep={separator}\n")
    for row in [*titles, header, *(item.values() for item in items)]:
        writer.writerows([[""] * chance.randrange(4)] * chance.randrange(2))
        writer.writerow([*before, *row, *after])
    text = out.getvalue().replace("\n", chance.choice(["\n", "\r\n", "\r"]))
    return text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))


def test_any_table_saved_in_any_way_comes_back(parse):
    for seed in range(int(os.environ.get("REEVE_SEEDS", 150))):
        chance = random.Random(seed)
        items = random_table(chance)
        saved = save_somehow(items, chance)
        assert parse(saved) == items, (seed, saved)


def test_json_values_become_strings_and_lose_no_digit(parse):
    numbers = [
        "123456789012345678901234567890",
        "0.10",
        "-0",
        "1E+400",
        "0.12345678901234567890123",
    ]
    for number in numbers:
        text = f'[{{"n": {number}, "in": {{"n": [{number}, "1\\"2"]}}}}]'
        assert parse(text, "json") == [{"n": number, "in": f'{{"n":[{number},"1\\"2"]}}'}]
    assert parse('[{"a": true, "b": false, "c": null, "d": []}, {}]', "json") == [
        {"a": "true", "b": "false", "c": "", "d": "[]"},
        {},
    ]


def test_half_an_emoji_or_a_nul_spoils_only_itself(parse):
    text = r'[{"a": "\ud83d\ude00 \ud83d \ude00 \u0000 \\u0000"}]'
    assert parse(text, "json") == [{"a": "😀 \ufffd \ufffd \ufffd \\u0000"}]


def test_json_items_may_be_lines_or_lie_at_a_path(parse):
    items = [{"id": "1"}, {"id": "2"}]
    assert parse('\ufeff{"id": 1}\r\n\r\n{"id": 2}\r\n', "json") == items
    assert (
        parse(json.dumps({"data": {"rows": items}}, indent=1), "json", items="data.rows") == items
    )
    assert parse(json.dumps(items, indent=1), "json", lines=True) == items


@pytest.mark.parametrize(
    ("text", "settings", "said"),
    [
        ('{"rows": [{"id": 1}]}', {}, "say where its array is, as in items:"),
        ('{"rows": []}', {"items": "row"}, 'no array at "row"; check items:'),
        ('[{"a": 1},\n2]', {}, "item 2 is not an object"),
        ('[\n{"a": 01}]', {}, "line 2: this is not valid JSON"),
        ('[{"a": 1.}]', {}, "line 1: this is not valid JSON"),
        ('[{"a": 1, "a": 2}]', {}, "duplicate object key"),
        ('{"a": 1}\n\n{"a": "cut\\', {}, "line 3: this is not valid JSON"),
        ('[{"a": "\\ud8', {}, "line 1: this is not valid JSON"),
        ("[" * 5000, {}, "depth"),
    ],
)
def test_malformed_json_is_refused(parse, text, settings, said):
    assert said in parse(text, "json", **settings)


def test_limits_refuse_and_never_shorten(parse):
    assert len(parse("a\n" + "x\n" * 200_000)) == 200_000
    assert "limit of 200000 items" in parse("a\n" + "x\n" * 200_001)
    assert "limit of 3000000 values" in parse("[" + "{}," * 1_600_000 + "{}]", "json")


def test_a_run_gets_a_table_from_the_host_with_its_keys(table):
    assert table.save(SAVED["unicode text"]).items() == ITEMS
    saved = ("Made\t2027\n" + TABS).encode("cp1252")
    assert table.save(saved, separator="tab", header=2, encoding="windows-1252").items() == ITEMS
    assert table.save('{"id": 1}\n', "rows.jsonl").items() == [{"id": "1"}]
    assert table.save('{"a": [{"id": 1}]}', "rows.json", items="a").items() == [{"id": "1"}]


def test_a_path_in_the_office_is_read_from_the_trusted_commit(office, table):
    office.write({"data/rows.csv": CLEAN.encode()})
    table.declare(kind="csv", path="data/rows.csv")
    office.write({"data/rows.csv": "a,b\nnot,committed\n"})
    assert table.items() == ITEMS
    office.commit({"data/rows.csv": None})
    assert "data/rows.csv does not exist" in table.fault()


def test_a_dead_file_is_blind_and_leaves_no_copy(office, table):
    path = office.home / "rows.csv"
    assert f"{path}: line 2: the number of values" in table.save("a,b\nsample-cell\n").fault()
    assert not list(office.state.rglob("table"))
    assert "fewer than its min_items of 1" in table.save("a,b\n").fault()
    os.truncate(path, 64 * 2**20 + 1)
    assert "larger than the limit of 64 MiB" in table.fault()
    path.unlink()
    assert "No such file" in table.fault()
    assert table.save("a,b\n", min_items=0).items() == []


def test_a_link_to_the_latest_export_is_followed(office, table):
    (office.home / "march.csv").write_text(CLEAN)
    (office.home / "latest.csv").symlink_to("march.csv")
    assert table.declare(kind="csv", path="~/latest.csv").items() == ITEMS


def test_max_age_goes_by_the_file_or_by_a_column(office, table):
    assert table.save(CLEAN, max_age="1d").items() == ITEMS
    os.utime(office.home / "rows.csv", (0, time.time() - 2 * 86400))
    assert "max_age of 1d" in table.fault()
    keys = {"max_age": "2d", "updated": "at"}
    today = time.strftime("%Y-%m-%d", time.gmtime())
    assert len(table.save(f"id,at\n1,{today}\n2,2001-01-01\n3,\n", **keys).items()) == 3
    assert "max_age of 2d" in table.save("id,at\n2,2001-01-01\n", **keys).fault()
    assert "check updated:" in table.save("id,at\n2,01/02/2027\n", **keys).fault()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"seperator": ";"}, 'did you mean "separator"'),
        ({"separator": "semicolon"}, "separator is tab, or one of"),
        ({"encoding": "klingon"}, "unknown encoding"),
        ({"encoding": "UTF-8//IGNORE"}, "unknown encoding"),
        ({"header": 0}, "header must be a whole number"),
        ({"path": "../rows.csv"}, "path is a file in the office"),
        ({"path": "https://example.test/rows.csv"}, "path is a file in the office"),
        ({"max_age": "1d"}, "name that column in updated:"),
        ({"updated": "at"}, "does nothing without max_age"),
    ],
)
def test_check_refuses_keys_that_cannot_work(table, keys, said):
    assert said in table.declare(**{"kind": "csv", "path": "rows.csv", **keys}).problems()
