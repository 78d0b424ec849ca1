"""Disable each native check in turn. Exits with 1 unless a test notices each, or it is excused."""

import argparse
import re
import sys
from collections import Counter

from tools.bite.excused import EXCUSED
from tools.bite.suite import with_suite
from tools.bite.switchboard import Switchboard
from tools.bite.trials import Trials


def main():
    parser = argparse.ArgumentParser(prog="python -m tools.bite", description=__doc__)
    parser.add_argument("tests", nargs="*", help="use these tests alone")
    parser.add_argument("--only", metavar="REGEX", default="", help="try the sites whose names match")
    parser.add_argument("--verbose", action="store_true", help="name the test that notices each site")
    options, board = parser.parse_args(), Switchboard()
    sites = [site for site in board.sites if re.search(options.only, site.name)]
    if not sites:
        parser.error(f"no site's name matches {options.only!r}")
    board.install()
    gone = sorted(EXCUSED.keys() - {site.name for site in board.sites})
    for name in gone:
        print(f"excused, and no longer there: {name}")
    status = with_suite(lambda suite: judge(Trials(suite, board), sites, options.verbose), options.tests)
    return status or int(bool(gone))


def judge(trials, sites, verbose):
    counts = Counter()
    for site in sites:
        verdict, detail = _verdict(trials, site)
        counts[verdict] += 1
        if verbose or verdict != "bite":
            print(f"{verdict}: {site.name} (line {site.line}){detail}", flush=True)
    for test in trials.unsound():
        print(f"not counted, as it fails with every check in place: {test.nodeid}")
    passed = sum(outcome.passed for outcome in trials.outcomes.values())
    shown = ", ".join(
        f"{counts[verdict]} {verdict}" for verdict in ("bite", "excused", "unreached", "survive")
    )
    print(f"{len(sites)} sites, {passed} tests: {shown}")
    return int(counts["bite"] + counts["excused"] < len(sites))


def _verdict(trials, site):
    noticed = trials.noticing(site)
    if site.name in EXCUSED:
        return ("excused needlessly", "") if noticed else ("excused", f": {EXCUSED[site.name]}")
    if noticed:
        test, error = noticed
        return "bite", f": {error} in {test.nodeid}"
    return "survive" if trials.is_reached(site) else "unreached", ""


if __name__ == "__main__":
    sys.exit(main())
