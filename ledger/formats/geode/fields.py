"""What all of GEODE's records are made of."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from ledger.core.errors import InputError
from ledger.core.records import END

K = TypeVar("K", bound=Hashable)

Filled = Annotated[str, Meta(min_length=1)]
Hex = Annotated[str, Meta(pattern="^[0-9a-f]{64}" + END)]


class Closed(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An object with exactly these keys."""


class Open(msgspec.Struct, frozen=True):
    """An object to which producers may add keys."""


def schema_of(value: Any, key: str = "schema_id") -> str:
    """The schema id of a parsed document. Empty if it has none."""
    schema = value.get(key) if isinstance(value, dict) else None
    return schema if isinstance(schema, str) else ""


def unknown_version(where: str, schema: str, known: str) -> InputError:
    return InputError(f"{where} is {schema!a}, a version that ledger does not know", f"it reads {known}")


def repeats(items: Iterable[K]) -> list[K]:
    return [item for item, count in Counter(items).items() if count > 1]


def differences(stated: msgspec.Struct, derived: msgspec.Struct) -> Iterator[tuple[str, str]]:
    """The pointer to each field of `derived` that has another value in `stated`, and both values in words."""
    for name in derived.__struct_fields__:
        left, right = getattr(stated, name), getattr(derived, name)
        if isinstance(right, msgspec.Struct):
            yield from ((f"/{name}{pointer}", words) for pointer, words in differences(left, right))
        elif left != right:
            yield f"/{name}", f"stated {_shown(left)}, recomputed {_shown(right)}"


def _shown(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else repr(value)
