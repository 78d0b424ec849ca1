"""A look at the start of a JSON object that may be cut off, for recognising a format by its keys."""

import re

from ledger.formats.foreign_json import as_utf8

# A string needs no closing quote, so that a cut-off one is passed over once and not searched again.
_TOKEN = re.compile(rb'"((?:[^"\\]++|\\.)*+)(")?(\s*+:)?|[\[\]{}]', re.DOTALL)
_OPENING = re.compile(rb"\s*+\{")


def outline(data: bytes, inside: str | None = None) -> dict[str, str | None]:
    """The keys of the first object, or of its member `inside`, each with its value if that is text.

    Escapes are left as they are written.
    """
    data = as_utf8(data, "replace")
    keys: dict[str, str | None] = {}
    if not _OPENING.match(data):
        return keys
    wanted = [] if inside is None else [inside]
    parents: list[str] = []
    key = ""
    for token in _TOKEN.finditer(data):
        if token[1] is None and token[0] in b"[{":
            parents.append(key)
        elif token[1] is None:
            key = parents.pop()
            if not parents:
                break
        elif token[2] and len(parents) <= len(wanted) + 1:
            text = token[1].decode(errors="replace")
            key = text if token[3] else key
            if parents[1:] == wanted:
                keys[key] = None if token[3] else text
    return keys
