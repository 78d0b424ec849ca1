"""Find a fixture for each code in SPEC.md: a case of the kit, or a passing test that names and emits it."""

import argparse
import json
import re
import sys
import traceback

from ledger.core import findings
from tools.bite.sites import ROOT
from tools.bite.suite import with_suite

_CONSTRUCTORS = ("ledger.core.findings", "ledger.core.errors")


def listed():
    row = r"^\| `([a-z0-9-]+)` \| (?:failed|not[- ]checked|note)[^|]* \|"
    return set(re.findall(row, (ROOT / "SPEC.md").read_text(), re.M))


def expected_by_the_kit():
    cases = json.loads((ROOT / "fixtures/native/expected.json").read_text())["cases"].values()
    return {case[key] for case in cases for key in ("fails", "says") if key in case}


def unconfirmed(suite, codes):
    """Those of `codes` that have no test. A test is run only if it names one that is still wanted."""
    wanted, emitted = set(codes), _listen()
    for test in suite.tests:
        emitted.clear()
        if (named := wanted & suite.words[test]) and suite.run(test).passed:
            wanted -= named & emitted
    return wanted


def _listen():
    """A set that gains the code of each finding that the library, and not a test, makes from now on."""
    emitted = set()

    def noting(status, code, *rest):
        callers = (frame.f_globals["__name__"] for frame, _ in traceback.walk_stack(sys._getframe(1)))
        if next(name for name in callers if name not in _CONSTRUCTORS).startswith("ledger."):
            emitted.add(code)
        return findings.Finding(status, code, *rest)

    # Other modules hold the constructors already, and may yet import the class: both must stay as they are.
    for constructor in (findings.failed, findings.not_checked, findings.note):
        constructor.__code__ = constructor.__code__.replace(co_names=("noting",))
    findings.noting = noting
    return emitted


def main():
    parser = argparse.ArgumentParser(prog="python -m tools.bite.codes", description=__doc__)
    parser.add_argument("tests", nargs="*", help="use these tests alone")
    parser.add_argument("--code", action="append", help="look for this code, in place of those in SPEC.md")
    options = parser.parse_args()
    codes = set(options.code or listed())
    rest = codes - expected_by_the_kit()

    def report(suite):
        missing = unconfirmed(suite, rest)
        for code in sorted(missing):
            print(f"no fixture: {code}")
        kit, tests = len(codes - rest), len(rest - missing)
        print(f"{len(codes)} codes: {kit} in the kit, {tests} in tests, {len(missing)} without a fixture")
        return int(bool(missing) or not codes)

    return with_suite(report, options.tests)


if __name__ == "__main__":
    sys.exit(main())
