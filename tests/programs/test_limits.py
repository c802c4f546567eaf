"""The worst case of each input, under a cap on memory and on CPU time. See docs/limits.md."""

import json
import math
import shutil

import pytest

from support import BUILD, objects
from support.fixture import host_folder
from support.github import GitHub, linked_office
from support.office import RULES, item
from support.pulls import writer
from support.tables import Table
from support.web import Reply

PLAIN = "---\ntier: read\nrun: [date]\n---\n"
MIB = 1024 * 1024


def capped(office, *words, status=1, memory=256):
    """The caps are for each process. The sanitizers reserve terabytes, and are slower."""
    is_sanitized = b"__asan_init" in (BUILD / "reeve").read_bytes()
    caps = ["--cpu=60"] if is_sanitized else ["--cpu=10", f"--as={memory * MIB}"]
    done = office.call("prlimit", *caps, "reeve", *words, status=status)
    return done.stdout + done.stderr


def agent(keys):
    return {"agents/a.md": f"---\ntier: read\nrun: [date]\n{keys}\n---\n"}


def listed(shape, count, between=", "):
    return between.join(shape.replace("#", str(number)) for number in range(count))


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
LONG = "x" * 55
RULE_FILES = {
    "size": (lambda: agent("#" * MIB), "larger than the limit of 1 MiB"),
    "aliases": (lambda: agent(LAUGHS), "aliases are not allowed"),
    "nesting": (lambda: agent("reads: " + "[" * 1_000_000), "deeper than the limit of 16"),
    "keys": (lambda: agent(listed("k#: 1", 90_000, "\n")), "limit of 10000 values"),
    "schedule": (lambda: agent(f"schedule: {'1,' * 400_000}1 * * * *"), "at most 1000"),
    "pattern": (lambda: agent(f'reads: ["{"**/" * 300_000}a"]'), "** more than 4 times"),
    "spec": (
        lambda: {"specs/a.md": f"---\naccept: [{listed('{run: a#}', 4000)}]\n---\nDo it.\n"},
        "50",
    ),
    "inherited problems": (
        lambda: {"policies/office.yaml": RULES + listed("k#: 1", 9900, "\n")}
        | {f"agents/a{number}.md": PLAIN for number in range(100)},
        "past 200 problems",
    ),
    "unknown names": (
        lambda: {"policies/sources.yaml": listed(f"s{LONG}#: unset", 1000, "\n")}
        | agent(f"sources: [{listed('t' + 'y' * 55 + '#', 2000)}]"),
        "unknown source",
    ),
    "item header": (
        lambda: {"outbox/a.txt": item(to=listed("a#@example.test", 40_000))},
        "128 KiB",
    ),
    "recipients": (lambda: {"outbox/a.txt": item(to=listed("a#@example.test", 101))}, "100"),
}


@pytest.mark.parametrize("case", RULE_FILES)
def test_check_refuses_a_file_past_a_limit(office, case):
    files, cause = RULE_FILES[case]
    office.write(files())
    assert cause in capped(office, "check")


def test_a_pattern_that_backtracks_costs_little(office):
    params = listed('p#: "((.*)*)*(.*)*[0-9]"', 200)
    board = f'{{kind: webhook, url: "https://example.test", actions: {{m: {{{params}}}}}}}'
    office.write({"policies/channels.yaml": f"board: {board}\n"})
    assert "valid" in capped(office, "check", status=0)


def graft(office, folder):
    """Commits the tree as data/, with no checkout."""
    files = office.git(
        "mktree", input=f"{office.git('ls-tree', 'HEAD')}\n40000 tree {folder}\tdata\n"
    )
    office.git("update-ref", "HEAD", office.git("commit-tree", "-p", "HEAD", "-m", "Add", files))


def test_ten_trees_that_spell_ten_billion_paths_stop_work_until_dropped(office):
    office.hire("reader", "echo Read.", tier="read", reads=["**"])
    entry = ("blob", objects.blob(office, ""))
    for _ in range(10):
        entry = ("tree", objects.tree(office, dict.fromkeys("abcdefghij", entry)))
    graft(office, entry[1])
    assert "limit of 1000000 paths" in capped(office, "run", "reader")
    capped(office, "disarm", "MASTER")
    office.git("update-ref", "HEAD", "HEAD^")
    office.run("reader")
    assert (host_folder(office) / "latches/MASTER").exists()


@pytest.mark.parametrize(
    ("depth", "cause"), [(2000, None), (2100, "deeper than the limit of 2048")]
)
def test_a_deep_path_against_the_costliest_pattern(office, depth, cause):
    office.hire("reader", "echo Read.", tier="read", reads=["**/a/**/a/**/a/**/b"])
    stream = "commit refs/heads/main\ncommitter A <a@example.test> 1 +0000\ndata 0\n"
    stream += f"from refs/heads/main^0\nM 644 inline {'a/' * depth}c\ndata 0\n\n"
    office.call("git", "fast-import", "--quiet", input=stream)
    said = capped(office, "run", "reader", status=1 if cause else 0, memory=2048)
    assert (cause or "reader: ok") in said


def test_a_file_too_large_is_not_unpacked(office):
    office.commit({"outbox/a.txt": bytes(70 * MIB)})
    said = capped(office, "outbox", status=None, memory=96)
    assert "outbox/a.txt is larger than the limit of 1 MiB" in said


RECORDS = {
    "entries": (lambda: "{}\n" * 5_000_000, "limit of 500000 objects"),
    "one entry": (lambda: f"[{'{},' * 5_000_000}0]\n", "limit of 500000 objects"),
    "size": (lambda: " " * 65 * MIB, "limit of 64 MiB"),
    "nesting": (lambda: "[" * 100_000, "depth"),
    "number": (lambda: json.dumps({"item": "a", "at": 2**63 - 1}), "number out of range"),
}


@pytest.mark.parametrize("case", RECORDS)
def test_a_ledger_past_a_limit_stops_the_sender_and_no_switch(office, case):
    lines, cause = RECORDS[case]
    office.commit({"arm/sender": "", "outbox/a.txt": item()})
    objects.append(office, "reeve/ledger", lines())
    assert cause in capped(office, "send", memory=384)
    assert office.sent() == []
    assert "Disarmed" in capped(office, "disarm", "sender", status=0)


@pytest.mark.parametrize(("branch", "command"), [("proposals", "proposals"), ("beats", "status")])
def test_the_other_records_have_the_same_limits(office, branch, command):
    objects.append(office, f"reeve/{branch}", "[]\n" * 600_000)
    shutil.rmtree(office.state)
    assert "limit of 500000 objects" in capped(office, command)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("(echo [; yes '{},' | head -n 7000000; echo '0]')", "limit of 500000 objects"),
        ("yes [ | head -n 100000", "depth"),
    ],
)
def test_json_from_a_run(office, script, cause):
    office.hire("a", f"{script} >/out/metrics.json; echo Done.", limits={"memory": "256M"})
    assert cause in capped(office, "run", "a")


def test_brackets_in_a_text_are_not_counted(office):
    objects.append(office, "reeve/beats", json.dumps({"note": '\\"' + "[{" * 600_000}))
    shutil.rmtree(office.state)
    assert "No alarms" in capped(office, "status", status=0)


def test_the_longest_argument_that_linux_passes(office):
    office.hire("a", "echo Done.", schedule="* * * * *")
    word = "a" * 131_000
    for words in ("run", "show", "log", "arm", "explain", "new", "say a", "pause a --until"):
        assert capped(office, *words.split(), word).startswith("reeve: ")
    assert "at most 100000" in capped(office, "schedule", "a", "-n", "999999999")


def cells(columns, rows):
    return (listed("c#", columns, ",") + "\n") + (",".join("x" * columns) + "\n") * rows


TABLES = {
    "rows": ("csv", lambda: "a\n" + "x\n" * (30 * MIB), "limit of 200000 items"),
    "columns": ("csv", lambda: "a,b\n" + "," * (60 * MIB), "limit of 16384 columns"),
    "values": ("csv", lambda: cells(16_000, 1900), "limit of 3000000 values"),
    "open quote": ("csv", lambda: 'a,b\n"' + "x" * (60 * MIB), "quote"),
    "long names": ("csv", lambda: "a" * MIB + "\n" + "x\n" * 100_000, "256 MiB"),
    "objects": ("json", lambda: "[" + "{}," * (20 * MIB) + "{}]", "limit of"),
    "nesting": ("json", lambda: "[" * (60 * MIB), "limit of"),
    "lines": ("jsonl", lambda: '{"a":1}\n' * (7 * MIB), "limit of"),
}


@pytest.mark.parametrize("case", TABLES)
def test_a_table_past_a_limit(office, case):
    suffix, content, cause = TABLES[case]
    Table(office).save(content(), f"rows.{suffix}")
    # The 256 MiB that items.json may take are kept in a buffer of twice that.
    assert cause in capped(office, "run", "reader", memory=768)


HEAD = "From: client@example.test\nSubject: Hi\n"
PARTS = HEAD + 'Content-Type: multipart/mixed; boundary="b"\n\n'
HTML = HEAD + "Content-Type: text/html\n\n"
MAILS = {
    "header": (lambda: HEAD + "X: y\n" * (9 * MIB) + "\nText\n", "1 MiB"),
    "parts": (lambda: PARTS + "--b\n\n" * (9 * MIB), "50000"),
    "parts' headers": (
        lambda: PARTS + "--b\n" + "X: y\n" * (9 * MIB) + "\nText\n--b--\n",
        "200000",
    ),
    "forwards": (lambda: HEAD + "Content-Type: message/rfc822\n\n" * MIB + "Text\n", None),
    "addresses": (lambda: HEAD + "To: " + "a@b," * 250_000 + "\n\nText\n", None),
    "tags": (lambda: HTML + "<div>" * (MIB // 2), None),
    "entities": (lambda: HTML + "&" * (2 * MIB), None),
}


@pytest.mark.parametrize("case", MAILS)
def test_a_mail_past_a_limit_is_refused_or_cut(office, case):
    content, cause = MAILS[case]
    office.hire("reader", "cat /in/inbox/*.json | wc -c", tier="read", each="inbox")
    office.run("reader", outcome="nothing")
    office.receive("1", content().encode())
    said = capped(office, "run", "reader", status=1 if cause else 0, memory=512)
    assert cause in said if cause else int(said.split()[0]) < 300_000


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda: "[" + "{}," * (10 * MIB) + "{}]", "limit of 500000 objects"),
        (lambda: " " * (33 * MIB), "32 MiB"),
    ],
)
def test_a_forges_answer_past_a_limit_refuses_nothing(tmp_path, answer, cause):
    with GitHub(tmp_path / "github") as github:
        office = linked_office(github, tmp_path / "home", writer())
        office.run("writer")
        github.fail(r"GET .*/pulls\?", Reply(200, answer()), math.inf)
        said = capped(office, "proposals", status=0)
    assert cause in said and "open" in said
