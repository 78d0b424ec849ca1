"""Finding what occurs more than once."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import TypeVar

K = TypeVar("K", bound=Hashable)


def repeats(items: Iterable[K]) -> list[K]:
    """Each of them once, in the order in which they first occur."""
    return [item for item, count in Counter(items).items() if count > 1]
