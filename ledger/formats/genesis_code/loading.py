"""Reading a record of any kind in the table, and holding it to the identities that it states."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from ledger.core.errors import InputError, VerificationError, rejected
from ledger.core.limits import Limits
from ledger.formats import foreign_json
from ledger.formats.genesis_code.kinds import KINDS
from ledger.formats.genesis_code.rows import Kind
from ledger.formats.genesisbench import encoding
from ledger.formats.genesisbench.stored import require_identity

T = TypeVar("T")

# As they are spelt in JSON text, where a backslash is doubled.
_HOME = re.compile(rb"/Users/|/home/|[A-Za-z]:\\\\Users\\\\")
_VERSION = re.compile(r"-v[0-9]{1,9}\.[0-9]{1,9}\Z")
_FAMILIES = {_VERSION.sub("", name): kind for name, kind in KINDS.items()}


class Record(msgspec.Struct, frozen=True):
    """A record whose identities, inner ones included, are true."""

    kind: Kind
    value: dict[str, Any]
    where: str
    identity: str
    """In hex. Of a kind that states none, the digest of the file."""
    file_sha256: str

    def typed(self, shape: type[T]) -> T:
        return foreign_json.typed(self.value, shape, self.where)


def family_of(name: object) -> Kind | None:
    """The row for this kind, or else for another version of it."""
    return KINDS.get(name) or _FAMILIES.get(_VERSION.sub("", name)) if isinstance(name, str) else None


def load(data: bytes, where: str, limits: Limits, kind: str = "") -> Record:
    """The record in `data`, whose kind must start with `kind`. Raises `VerificationError` at a fault."""
    try:
        value = foreign_json.parse(data, where, limits)
    except VerificationError as error:
        if error.findings[0].code == "record-invalid" and b'"saltHex"' in data:
            # The parser's message could quote a private payload.
            raise rejected("record-invalid", where, "it is not JSON in UTF-8, or it repeats a key") from None
        raise
    return record_of(value, encoding.sha256(data), where, kind)


def record_of(value: Any, file_sha256: str, where: str, kind: str = "") -> Record:
    """Like `load`, for a value that has been parsed."""
    row = _row(value, where, kind)
    if not row.secret and encoding.holds_float(value):
        raise rejected("record-invalid", where, "it holds a number that is not an integer")
    if row.recipe:
        require_identity(value.get(row.field), row.recipe(value, row.field), where)
    for inner in row.inner:
        for place, part in values_at(value, inner.at, dict, where, optional=inner.optional):
            require_identity(part.get(inner.field), inner.recipe(part, inner.field), f"{where}: {place}")
    if row.public and (match := _HOME.search(encoding.compact(value))):
        raise rejected("genesis-private-path", where, f"the record may not hold {match[0].decode()}")
    return Record(row, value, where, value[row.field] if row.recipe else file_sha256, file_sha256)


def values_at(
    value: Any, at: str, shape: type[T], where: str, *, optional: bool = False
) -> Iterator[tuple[str, T]]:
    """The JSON Pointer and the value of everything at a place. Each must be of `shape`."""
    found = [("", value)]
    for step in filter(None, at.split("/")):
        below = []
        for place, item in found:
            if not isinstance(item, list if step == "*" else dict):
                expected = "a list" if step == "*" else "an object"
                raise rejected("record-invalid", f"{where}: {place}", f"this should be {expected}")
            if step == "*":
                below += [(f"{place}/{index}", part) for index, part in enumerate(item)]
            elif item.get(step) is not None or not optional:
                below.append((f"{place}/{step}", item.get(step)))
        found = below
    return ((place, foreign_json.typed(item, shape, f"{where}: {place}")) for place, item in found)


def _row(value: Any, where: str, kind: str) -> Kind:
    name = value.get("kind") if isinstance(value, dict) else None
    if (row := family_of(name)) and row.name != name:
        raise InputError(f"{where} is a {name}, and this verifier does not read that version")
    if row is None or not row.name.startswith(kind):
        raise rejected("record-invalid", where, f"its `kind` should be {kind or 'one of GenesisCode'}")
    return row
