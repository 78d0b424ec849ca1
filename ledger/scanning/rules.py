"""A rule, and a set of them that is matched in one pass. Patterns are in RE2's syntax."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

from ledger.scanning.engine import PatternSet, compiled
from ledger.scanning.escapes import plain_value

WORD_START = r"(?:\b|_|\\[nrtbf]|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\[[0-9;]*[mK])"
"""An escape or a terminal's colour code ends in a letter, and a word may still begin after it."""
NOT_ASCII = r"[\x80-\xff]|\\+u[0-9a-fA-F]{4}"
_NAME_BYTES = 32


class Match(Protocol):
    def span(self, group: int = 0) -> tuple[int, int]: ...

    def __getitem__(self, group: int) -> bytes: ...


class Found(NamedTuple):
    """`value` is what the fingerprint is taken of."""

    start: int
    end: int
    value: bytes


Finder: TypeAlias = Callable[[bytes, Iterable[Match]], Iterable[Found]]
"""Given a text and a pattern's matches in it, those that are secrets."""


class Rule(NamedTuple):
    name: str
    pattern: str
    find: Finder
    nests: bool = False
    """Whether the pattern's last group can hold the start of another match, as in `key: API_KEY = ...`."""


def where(accepts: Callable[[bytes], object]) -> Finder:
    """The secret is the pattern's first group, if its value is accepted."""

    def find(text: bytes, matches: Iterable[Match]) -> Iterator[Found]:
        for match in matches:
            if accepts(value := plain_value(match[1])):
                yield Found(*match.span(1), value)

    return find


class RuleSet:
    """One pass tells which patterns occur at all, and only those are then searched for."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._compiled: dict[int, Any] = {}
        self._gate = PatternSet(_loosened(rule.pattern) for rule in rules)

    def search(self, text: bytes) -> Iterator[tuple[str, Found]]:
        """In the order of the rules."""
        for index in self._gate.occurring(text):
            rule = self._rules[index]
            if index not in self._compiled:
                self._compiled[index] = compiled(rule.pattern)
            pattern = self._compiled[index]
            for found in rule.find(text, _nested(pattern, text) if rule.nests else pattern.finditer(text)):
                yield rule.name, found


def _loosened(pattern: str) -> str:
    """A pattern that occurs wherever this one does. Long counts multiply the states of a set's automaton."""
    return re.sub(r"\{[0-9]{2},\}(?=\)$)", "{10}", re.sub(r"\{[0-9]{2},?\}", "{10,}", pattern))


def _nested(pattern: Any, text: bytes) -> Iterator[Match]:
    """Only the end of each match is searched again, which keeps the time linear."""
    at, last = 0, pattern.groups
    while match := pattern.search(text, at):
        yield match
        at = max(match.start(last), match.end() - _NAME_BYTES)
