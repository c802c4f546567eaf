"""What a git source costs, by its files and by its commits."""

from timing import new_office, scaled, timed

from support.acting import policy

AUTHOR = "committer Sample <a@example.test> {} +0000\ndata 0\n"


def many_files(count):
    files = (f"M 644 inline d{n // 100}/{n}\ndata <<E\n{n}\nE\n" for n in range(count))
    return "commit refs/heads/main\n" + AUTHOR.format(1) + "".join(files)


def many_commits(count):
    """With 1,000 merged branches along the way."""
    return "".join(
        f"commit refs/heads/main\nmark :{n}\n{AUTHOR.format(n)}M 644 inline a\ndata <<E\n{n}\nE\n"
        + (f"reset refs/heads/b{n}\nfrom :{n}\n" if n % max(count // 1000, 1) == 0 else "")
        for n in range(1, count + 1)
    )


def source(folder, options):
    for size in (10_000, 100_000):
        for noun, make in (("files", many_files), ("commits", many_commits)):
            count = scaled(size, options)
            with new_office(folder / f"{noun}-{size}") as office:
                site = office.home / "site.git"
                office.git("init", "-q", "--bare", site)
                office.git("fast-import", "--quiet", cwd=site, input=make(count))
                office.commit(policy("sources", {"site": {"kind": "git", "path": site}}))
                office.hire("reader", "ls /in/site", tier="read", sources=["site"])
                first = timed(office.run, "reader")
                later = sorted(timed(office.run, "reader") for _ in range(options.rounds or 3))
                median = later[len(later) // 2]
                print(
                    f"  {count:7} {noun:8} first {first:6.2f} s  later {median:6.2f} s", flush=True
                )
