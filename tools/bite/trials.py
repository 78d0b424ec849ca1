"""Learns which tests reach each site, and then runs a few of them without it."""

import gc
import os
import pickle
import signal
import tempfile
import traceback
from collections import defaultdict

TESTS_PER_SITE = 8
WALL_SECONDS = 120


class Endless(BaseException):
    """Fails a test that has used many times the processor time that it needed with the check in place."""


class Trials:
    """Every test runs in a fork, so that neither a cache nor a disabled check outlives it."""

    def __init__(self, suite, board):
        self._suite, self._board = suite, board
        self._controls = {}
        gc.freeze()
        surveyed = _forked(self._survey)
        if surveyed is None:
            raise RuntimeError("the instrumented run of the tests did not finish")
        self.outcomes, self._reaching = {}, defaultdict(list)
        for test, (outcome, reached) in zip(suite.tests, surveyed, strict=True):
            self.outcomes[test] = outcome
            for name in reached if outcome.passed else ():
                self._reaching[name].append(test)

    def is_reached(self, site):
        return bool(self._reaching[site.name])

    def noticing(self, site):
        """A test that passes with the site and fails without it, and its error. None if there is none."""

        def promise(test):
            return site.code not in self._suite.words[test], self.outcomes[test].seconds

        for test in sorted(self._reaching[site.name], key=promise)[:TESTS_PER_SITE]:
            outcome = self._alone(test, site.name)
            if outcome and outcome.error and self._passes_alone(test):
                return test, outcome.error
        return None

    def unsound(self):
        """The tests that fail with every check in place, among the others or alone. They show nothing."""
        alone = [test for test, passed in self._controls.items() if not passed]
        return [test for test, outcome in self.outcomes.items() if outcome.error] + alone

    def _passes_alone(self, test):
        if test not in self._controls:
            outcome = self._alone(test, None)
            self._controls[test] = outcome is not None and outcome.passed
        return self._controls[test]

    def _survey(self):
        tests, surveyed = self._suite.tests, []
        for test, then in zip(tests, [*tests[1:], None], strict=True):
            self._board.reached = set()
            surveyed.append((self._suite.run(test, then), self._board.reached))
        return surveyed

    def _alone(self, test, disabled):
        def run():
            signal.alarm(WALL_SECONDS)
            signal.signal(signal.SIGPROF, _give_up)
            signal.setitimer(signal.ITIMER_PROF, 3 + 10 * self.outcomes[test].seconds)
            self._board.disabled = disabled
            return self._suite.run(test)

        return _forked(run)


def _give_up(number, frame):
    raise Endless


def _forked(work):
    """What `work` gives in a copy of this process, or None if that died."""
    with tempfile.TemporaryFile() as answer:
        if (child := os.fork()) == 0:
            try:
                pickle.dump(work(), answer)
                answer.flush()
                os._exit(0)
            finally:
                traceback.print_exc()
                os._exit(1)
        _, status = os.waitpid(child, 0)
        answer.seek(0)
        return None if status else pickle.load(answer)
