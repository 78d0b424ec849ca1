"""Every fault at every step of every operation, and real kills: `python -m tests.faults.soak`."""

import argparse
import contextlib
import random
import tempfile
from collections import Counter

from tests.faults.operations import OPERATIONS
from tests.faults.trials import FAULTS, Trials

COLUMNS = ("steps", *FAULTS, "kill -9", "cut short")


def soak(name, seed, cuts, kills):
    """The counts of trials. The first that fails raises, with its fault, step and seed."""
    trials, chance = Trials(OPERATIONS[name]()), random.Random(f"{name} {seed}")
    counts = Counter(steps=len(trials.steps))
    for fault in FAULTS:
        for at in trials.points(fault):
            for luck in (0, *(chance.getrandbits(32) for _ in range(cuts if fault == "power" else 1))):
                counts[fault] += trials.inject(fault, at, luck)
    for _ in range(kills):
        counts["cut short"] += trials.kill(chance.choice(trials.points("kill")), chance.getrandbits(32))
        counts["kill -9"] += 1
    return counts


def row(name, cells):
    print(f"{name:18}", *(f"{cell:>9}" for cell in cells), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="OPERATION", help=f"of {', '.join(OPERATIONS)}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cuts", type=int, default=4, help="random outcomes of a power cut at each step")
    parser.add_argument("--kills", type=int, default=50, help="real kills of each operation")
    options = parser.parse_args()
    if unknown := set(options.names) - OPERATIONS.keys():
        parser.error(f"there is no operation {min(unknown)}")
    print("Trials passed, by fault. `cut short` counts the real kills that came before the call returned.")
    row("operation", COLUMNS)
    total = Counter()
    for name in options.names or OPERATIONS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            counts = soak(name, options.seed, options.cuts, options.kills)
        row(name, (counts[column] for column in COLUMNS))
        total += counts
    row("total", (total[column] for column in COLUMNS))


if __name__ == "__main__":
    main()
