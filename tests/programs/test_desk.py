"""A run's edits are found without reading the whole desk. Git, which reads it all, must agree."""

import random

from support.office import component

FOLDERS = ["a", "a/b", "a/b/c", "d", "d/e", "f", "wide"]
FILES = {f"{folder}/{name}": f"{folder} {name}\n" for folder in FOLDERS for name in "xy"}
# Enough for several threads to share the checking.
FILES |= {f"wide/{number}": "same\n" for number in range(1100)}
# {f} and {g} are files, {d} and {e} folders. Several leave sizes and times as they were.
DEEDS = [
    "touch -r {f} t; tr a-z A-Z <{f} 1<>{f}; touch -r t {f}; rm t",
    "ln {f} t; echo linked >>t; rm t",
    "mv {d} t; mv {e} {d}; mv t {e}",
    "mv {d} t; echo away >>t/x; mv t {d}",
    "mv {d} t; mkdir {d}; mv t/* {d}; rmdir t",
    "mv {d} t; ln -s /tmp {d}; rm {d}; mv t {d}",
    "mv {d} {e}/moved",
    "mv {f} {g}",
    "rm -r {d}",
    "rm {f}",
    "chmod +x {f}",
    "touch {f}",
    "echo new >{d}/new",
    "echo wide >>wide/{n}",
]


def some_deeds(chance):
    def one():
        d, e = chance.sample(FOLDERS[:-1], 2)
        f, g = chance.sample(list(FILES)[: 2 * len(FOLDERS)], 2)
        return chance.choice(DEEDS).format(d=d, e=e, f=f, g=g, n=chance.randrange(1100))

    return "set +e\n" + "\n".join(one() for _ in range(chance.randint(1, 3))) + "\n"


def test_random_deeds_give_the_tree_that_git_sees_and_are_undone(office, tmp_path):
    chance = random.Random(1)
    office.commit({f"data/{path}": text for path, text in FILES.items()})
    office.git("clone", "-q", office.path, tmp_path / "copy")
    copy = ("-C", tmp_path / "copy")
    for number in range(30):
        deeds = some_deeds(chance)
        office.call("sh", "-c", deeds, cwd=tmp_path / "copy/data", status=None)
        # With an index, git would trust a file's times, to the second.
        office.git(*copy, "read-tree", "--empty")
        office.git(*copy, "add", "-A")
        wanted = office.git(*copy, "write-tree", "--prefix=data/")
        office.git(*copy, "reset", "-q", "--hard")
        office.git(*copy, "clean", "-q", "-f", "-d")

        script = f"echo {number} >round; cd data\n{deeds}echo Done.\n"
        office.commit(component("job", script, writes=["data/**", "round"], max_open=50))
        branch = office.run("job")["effects"][0]["branch"]
        assert office.git("rev-parse", f"{branch}:data") == wanted, deeds
