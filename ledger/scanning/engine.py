"""RE2, set to match bytes. It never backtracks, so a search takes linear time."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from ledger.core.limits import MIB

_SET_CHARACTERS = 500_000


def compiled(pattern: str) -> Any:
    return _re2().compile(pattern.encode(), _options())


constant = cache(compiled)
"""For the library's own patterns, which are compiled when first needed."""


class PatternSet:
    """Many patterns in one pass, or in a few where they are too many for one automaton."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._sets: list[tuple[int, Any]] = []
        room = 0
        for index, pattern in enumerate(patterns):
            if len(pattern) > room:
                self._sets.append((index, _re2().Set.SearchSet(_options())))
                room = _SET_CHARACTERS
            self._sets[-1][1].Add(pattern.encode())
            room -= len(pattern)
        for _, together in self._sets:
            together.Compile()

    def occurring(self, text: bytes) -> list[int]:
        """The indices of the patterns that occur in the text, in order."""
        return sorted([first + at for first, together in self._sets for at in together.Match(text) or ()])


def _re2() -> Any:
    import re2  # type: ignore[import-untyped]

    return re2


def _options() -> Any:
    options = _re2().Options()
    options.encoding = _re2().Options.Encoding.LATIN1
    options.max_mem = 64 * MIB
    options.log_errors = False  # A pattern can spell a secret, and must not reach stderr.
    return options
