"""Declarative checks of a text, which a verifier can run again because they are data and not code."""

import time
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import msgspec

from ledger.core.errors import LedgerError
from ledger.core.records import Count, Record

MAX_PATTERN = 4096
SECONDS = 5.0

Path: TypeAlias = str
"""Keys and list positions, joined by dots."""
_ABSENT = object()


class Unusable(LedgerError):
    """A pattern or a JSON text that cannot be read. The check neither holds nor fails."""


class OutOfTime(LedgerError):
    """The patterns of this evidence have had all of their time."""


class Assertion(Record, frozen=True, kw_only=True):
    """`text` is a substring, a regular expression, or a `Path`. Counts and lengths lie in `min` to `max`."""

    op: Literal["contains", "lacks", "count", "json-exists", "json-equals", "json-length"]
    text: str
    min: Count | None = None
    max: Count | None = None
    value: Any = None


class Matcher:
    """Regular expressions from evidence, in Python's syntax with ASCII classes. All share one time bound."""

    def __init__(self, seconds: float = SECONDS) -> None:
        self._left = seconds

    def spans(self, pattern: str, text: str) -> list[tuple[int, int]]:
        """Those of the matches that do not overlap."""
        import regex

        started = time.monotonic()
        try:
            if self._left <= 0:
                raise TimeoutError
            _require_modest(pattern)
            compiled = regex.compile(pattern, regex.ASCII | regex.V0, cache_pattern=False)
            return [match.span() for match in compiled.finditer(text, timeout=self._left)]
        except (TimeoutError, MemoryError):
            raise OutOfTime("its regular expressions ran past their time bound") from None
        except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
            raise Unusable(f"the regular expression {pattern[:80]!r} cannot be read: {error}") from None
        finally:
            self._left -= time.monotonic() - started


def _require_modest(pattern: str) -> None:
    """Compiling cannot be interrupted, and unrolls each counted repeat as far as its minimum."""
    import math
    import re

    if len(pattern) > MAX_PATTERN or re.search(r"\(\?[a-zA-Z0-9-]*x|\(\?(?:[R0-9&+]|-[0-9]|P>)", pattern):
        raise ValueError("it is too long, or uses verbose mode or recursion")
    if (
        math.prod(max(int(least), 1) for least in re.findall(r"\)\{([0-9]+)", pattern))
        * max(map(int, re.findall(r"[^)]\{([0-9]+)", pattern)), default=1)
        > 100_000
    ):
        raise ValueError("its counted repeats are too large")


def holds(
    assertion: Assertion, text: str, matcher: Matcher, parse: Callable[[str], Any] | None = None
) -> bool:
    """Raises `Unusable` or `OutOfTime`. `parse` reads JSON, where a format has a dialect of its own."""
    if assertion.op in ("contains", "lacks"):
        return (assertion.text in text) == (assertion.op == "contains")
    if assertion.op == "count":
        return _within(assertion, len(matcher.spans(assertion.text, text)))
    found = _follow((parse or _parse)(text), assertion.text)
    if assertion.op == "json-exists":
        return found is not _ABSENT
    if assertion.op == "json-equals":
        return _equal(found, assertion.value)
    if found is None or found is _ABSENT:
        return _within(assertion, 0)
    return isinstance(found, list | str) and _within(assertion, len(found))


def _within(assertion: Assertion, number: int) -> bool:
    return (assertion.min or 0) <= number and (assertion.max is None or number <= assertion.max)


def _parse(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Unusable(f"the text is not JSON: {error}") from None


def _follow(value: Any, path: Path) -> Any:
    for step in path.split(".") if path else ():
        if isinstance(value, dict):
            value = value.get(step, _ABSENT)
        elif isinstance(value, list) and step.isascii() and step.isdigit() and len(step) < 16:
            value = value[int(step)] if int(step) < len(value) else _ABSENT
        else:
            return _ABSENT
    return value


def _equal(one: Any, other: Any) -> bool:
    """Like `==`, but that true is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_equal(item, other[key]) for key, item in one.items())
    if isinstance(one, list) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_equal, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)
