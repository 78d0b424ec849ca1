"""Saying how what a record states differs from what follows from the evidence."""

from collections.abc import Iterator

import msgspec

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
        else:
            yield f"`{name}` is {_shown(stated)}, and should be {_shown(derived)}"


def _shown(value: object) -> str:
    text = ascii(list(value) if isinstance(value, tuple) else value)
    return text if len(text) <= _MAX_SHOWN else text[:_MAX_SHOWN] + "..."
