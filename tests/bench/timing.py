"""Taking samples in turn, and printing them."""

import contextlib
import math
import statistics
import time

from support.office import Office


@contextlib.contextmanager
def new_office(folder):
    office = Office(folder).init()
    # Git's housekeeping would start in the background, in the middle of someone's sample.
    office.git("config", "gc.auto", "0")
    with contextlib.closing(office):
        yield office


def scaled(size, options):
    return max(1, round(size * options.scale))


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def interleave(sides, rounds):
    """Each side is a function that returns seconds. Who goes first rotates."""
    names = list(sides)
    samples = {name: [] for name in names}
    for number in range(rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            samples[name].append(sides[name]())
    return samples


def report(title, samples):
    """Prints each side, and its median over that of the first."""
    print(f"  {title}")
    ours = statistics.median(next(iter(samples.values())))
    for name, seconds in samples.items():
        median, ordered = statistics.median(seconds), sorted(seconds)
        p99 = ordered[math.ceil(0.99 * len(ordered)) - 1]
        print(
            f"    {name:16} median {median * 1000:10.2f} ms  min {ordered[0] * 1000:10.2f}"
            f"  p99 {p99 * 1000:10.2f}  n {len(ordered):<4} {median / ours:6.2f}x",
            flush=True,
        )
