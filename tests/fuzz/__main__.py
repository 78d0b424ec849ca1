"""`python -m tests.fuzz [TARGET...] [--seconds N]`: atheris on each target, then structural mutations."""

import argparse
import random
import sys
from pathlib import Path

from tests.fuzz.searching import COLUMNS, MODES, ROW, apart, run_mode
from tests.fuzz.targets import TARGETS


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=10, help="for each mode, times a target's share")
    parser.add_argument("--mode", choices=MODES, help="only this one")
    parser.add_argument("--seed", type=int, default=random.randrange(1, 1 << 31))
    parser.add_argument("--keep", type=Path, default=Path("build/fuzz"), help="where faulty inputs go")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}")
    options.targets, options.keep = options.targets or list(TARGETS), options.keep.absolute()
    options.keep.parent.mkdir(parents=True, exist_ok=True)  # libFuzzer will not start without it.
    print(f"seed {options.seed}\n" + ROW.format("mode", "target", "inputs", *COLUMNS, "faults"), flush=True)
    modes = [options.mode] if options.mode else MODES
    return max(abs(apart("spawn", run_mode, mode, options)) for mode in modes)


if __name__ == "__main__":
    sys.exit(main())
