"""Undoing JSON and percent escapes, at any depth in one pass, without losing the original offsets.

Each level of JSON only lengthens the run of backslashes before an escape, so a run of any length counts
as one. The escapes that cannot be part of a token (quotes, line breaks) stay, and patterns allow for them.
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property

from ledger.scanning.engine import constant

_BLOCK_BYTES = 1 << 14
_ASCII = rb"u00[0-7][0-9a-fA-F]|/"
# The look-behind tries each run of backslashes once only, which keeps the time linear.
_JSON = re.compile(rb"\\(?<!\\\\)\\*(?:u005[cC](?:\\|u005[cC])*(%b)?|(%b))" % (_ASCII, _ASCII))
_PERCENT = re.compile(rb"%(?:25)*([0-9a-fA-F]{2})")
_CODE_UNITS = re.compile(rb"(?:\\(?<!\\\\)\\*u[0-9a-fA-F]{4})+")
_BACKSLASHES = re.compile(rb"\\+")
_OPEN_ESCAPE = re.compile(rb"\\(?:u[0-9a-fA-F]{0,3})?\Z")


class Decoded:
    """`text` is `source` with each escape replaced by the one byte that it stands for."""

    def __init__(
        self, source: bytes, escape: re.Pattern[bytes], byte: Callable[[re.Match[bytes]], bytes]
    ) -> None:
        self._source, self._escape = source, escape
        self.text = escape.sub(byte, source)

    def origin(self, offset: int) -> int:
        """Where an offset of `text` lies in the source."""
        ends, shifts = self._shifts
        return offset + shifts[bisect_right(ends, offset) - 1]

    @cached_property
    def _shifts(self) -> tuple["array[int]", "array[int]"]:
        ends, shifts = array("q", [0]), array("q", [0])
        for match in self._escape.finditer(self._source):
            shifts.append(shifts[-1] + match.end() - match.start() - 1)
            ends.append(match.end() - shifts[-1])
        return ends, shifts


class JsonDecoded:
    """The same for JSON. Decoding is slow beside a search, so it skips the blocks that do not need it."""

    def __init__(self, source: bytes) -> None:
        self._starts: list[int] = []
        self._blocks: list[tuple[int, Decoded | None]] = []
        texts, at, size = [], 0, 0
        while at < len(source):
            block = source[at : source.find(b" ", at + _BLOCK_BYTES) + 1 or len(source)]  # In no escape.
            decoded = Decoded(block, _JSON, _json_byte) if has_json_escape(block) else None
            texts.append(decoded.text if decoded else block)
            self._starts.append(size)
            self._blocks.append((at, decoded))
            at, size = at + len(block), size + len(texts[-1])
        self.text = b"".join(texts)

    def origin(self, offset: int) -> int:
        index = bisect_right(self._starts, offset) - 1
        (at, decoded), within = self._blocks[index], offset - self._starts[index]
        return at + (decoded.origin(within) if decoded else within)


def has_json_escape(data: bytes) -> bool:
    return b"\\" in data and constant(r"\\(?:u00[0-7]|/)").search(data) is not None


def percent_decoded(data: bytes) -> Decoded:
    return Decoded(data, _PERCENT, lambda match: bytes([int(match[1], 16)]))


def plain_value(value: bytes) -> bytes:
    """One spelling for all the ways in which a value from JSON-decoded text can still be escaped."""
    if b"\\" in value:
        value = _BACKSLASHES.sub(rb"\\", _CODE_UNITS.sub(_characters, value)).replace(b'\\"', b'"')
    return percent_decoded(value).text if b"%" in value else value


def escape_start(data: bytes, offset: int) -> int:
    """`offset`, or the start of the JSON escape that a cut there would split."""
    if (match := _OPEN_ESCAPE.search(data, max(offset - 5, 0), offset)) is None:
        return offset
    if match[0] == b"\\" and data[offset] not in b'"\\/bfnrtu':
        return offset
    first = match.start()
    while first and data[first - 1] == ord("\\"):
        first -= 1
    is_escaped_itself = (match.start() - first) % 2
    return offset if is_escaped_itself else first


def _json_byte(match: re.Match[bytes]) -> bytes:
    tail = match[1] or match[2] or b"\\"
    return tail if len(tail) == 1 else bytes([int(tail[1:], 16)])


def _characters(match: re.Match[bytes]) -> bytes:
    units = bytes.fromhex(match[0].translate(None, b"\\u").decode())
    return units.decode("utf-16-be", "replace").encode()
