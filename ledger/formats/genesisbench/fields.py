"""The field types and the base class that GenesisBench's records share."""

from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta

from ledger.core.records import END

Version = Literal["0.1.0"]
Hash = Annotated[str, Meta(pattern="^[0-9a-f]{64}" + END)]
Id = Annotated[str, Meta(pattern="^[A-Za-z0-9][A-Za-z0-9._-]{0,127}" + END)]
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Positive = Annotated[int, Meta(ge=1, le=2**63 - 1)]

_SEGMENT = r"(?!\.\.?(?:/|$))[A-Za-z0-9._-]+"
PATH_PATTERN = rf"^(?=.{{1,512}}$){_SEGMENT}(?:/{_SEGMENT})*" + END
FilePath = Annotated[str, Meta(pattern=PATH_PATTERN)]


class Closed(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    """An object that has all of its fields and no others."""

    # msgspec has no `Literal[True]`, so constant flags are named here.
    always_true: ClassVar[tuple[str, ...]] = ()
    always_false: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for names, constant in ((self.always_true, True), (self.always_false, False)):
            for name in names:
                if getattr(self, name) is not constant:
                    spelling = self.__struct_encode_fields__[self.__struct_fields__.index(name)]
                    raise ValueError(f"`{spelling}` must be {str(constant).lower()}")


def is_ascending(items: Iterable[str]) -> bool:
    """Whether `items` are sorted, and none is repeated."""
    return all(before < after for before, after in pairwise(items))


def require_distinct(items: Collection[str], field: str) -> None:
    if len(set(items)) < len(items):
        raise ValueError(f"`{field}` repeats a name")
