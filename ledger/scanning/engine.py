"""RE2, set to match bytes. It never backtracks, so a search takes linear time."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from ledger.core.limits import MIB


def compiled(pattern: str) -> Any:
    return _re2().compile(pattern.encode(), _options())


constant = cache(compiled)
"""For the library's own patterns, which are compiled when first needed."""


def compiled_set(patterns: Iterable[str]) -> Any:
    """Its `Match` gives the indices of the patterns that occur in a text."""
    together = _re2().Set.SearchSet(_options())
    for pattern in patterns:
        together.Add(pattern.encode())
    together.Compile()
    return together


def _re2() -> Any:
    import re2  # type: ignore[import-untyped]

    return re2


def _options() -> Any:
    options = _re2().Options()
    options.encoding = _re2().Options.Encoding.LATIN1
    options.max_mem = 64 * MIB
    options.log_errors = False  # A pattern can spell a secret, and must not reach stderr.
    return options
