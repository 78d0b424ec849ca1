"""Finding what occurs more than once."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, TypeVar

K = TypeVar("K", bound=Hashable)


def repeats(items: Iterable[K]) -> list[K]:
    """Each of them once, in the order in which they first occur."""
    return [item for item, count in Counter(items).items() if count > 1]


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` that refuses a repeated key: two programs could each see another value."""
    result = dict(pairs)
    if len(result) < len(pairs):
        raise ValueError(f"the key {repeats(key for key, _ in pairs)[0]!r} appears twice in one object")
    return result
