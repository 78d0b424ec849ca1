"""Arguments that take one value or several."""

from collections.abc import Iterable
from typing import Any


def several(given: object) -> list[Any]:
    """`given` as a list. A lone path or string is one item, not a sequence of characters."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
