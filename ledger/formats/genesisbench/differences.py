"""Saying how what a record states differs from what follows from the evidence."""

from collections.abc import Iterator

import msgspec

from ledger.formats.genesisbench.encoding import IDENTITY_FIELD

_MAX_SHOWN = 160


def differences(*fields: tuple[str, object, object]) -> Iterator[str]:
    """A sentence for each (name, stated, derived) whose values differ. Records are compared by field."""
    for name, stated, derived in fields:
        if stated == derived:
            continue
        if isinstance(stated, msgspec.Struct) and type(stated) is type(derived):
            for part in msgspec.structs.fields(stated):
                values = getattr(stated, part.name), getattr(derived, part.name)
                yield from differences((f"{name}.{part.encode_name}", *values))
        elif isinstance(stated, tuple) and isinstance(derived, tuple) and _are_rows(stated, derived):
            for index, values in enumerate(zip(stated, derived, strict=True)):
                yield from differences((f"{name}[{index}]", *values))
        else:
            yield f"`{name}` is {_shown(stated)}, and should be {_shown(derived)}"


def record_differences(stated: msgspec.Struct, derived: msgspec.Struct) -> Iterator[str]:
    """The same for two whole records. Their own identities differ whenever anything else does."""
    for part in msgspec.structs.fields(stated):
        if part.encode_name != IDENTITY_FIELD:
            yield from differences(
                (part.encode_name, getattr(stated, part.name), getattr(derived, part.name))
            )


def _are_rows(stated: tuple[object, ...], derived: tuple[object, ...]) -> bool:
    return len(stated) == len(derived) and isinstance(stated[0], msgspec.Struct)


def _shown(value: object) -> str:
    text = ascii(list(value) if isinstance(value, tuple) else value)
    return text if len(text) <= _MAX_SHOWN else text[:_MAX_SHOWN] + "..."
