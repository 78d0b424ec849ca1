"""Secrets that the caller names, in every spelling that JSON, URLs and base64 give them."""

import base64
import re
from collections.abc import Iterable, Iterator
from functools import cache

from ledger.core.errors import UsageError
from ledger.scanning.hits import MARK
from ledger.scanning.rules import Found, Match, Rule

NAMED = "named-value"
SHORTEST, LONGEST = 6, 8192

_ESCAPE = r"\\(?:\\|u005[cC])*"
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f", '"': '"', "'": "'", "/": "/"}
_LINE_BREAK = r"(?:[\r\n]|\\+[rn])*"
_BASE64 = "[A-Za-z0-9+/_-]"
_URL_SAFE = {"+": "-", "/": "_"}
_MARK = re.compile(MARK.encode())
_MARK_BYTES = 40


def named_rules(values: Iterable[str]) -> list[Rule]:
    """Space around a value is no part of it: one read from a file usually ends in a line break."""
    checked = [_checked(value, position) for position, value in enumerate(values, 1)]
    return [rule for value in dict.fromkeys(checked) for rule in _rules(value)]


def _checked(value: object, position: int) -> str:
    if not isinstance(value, str):
        raise UsageError(f"secret value {position} must be a str, not {type(value).__name__}")
    if len(value := value.strip()) < SHORTEST:
        raise UsageError(
            f"secret value {position} is {'too short' if value else 'empty'}",
            f"a value of fewer than {SHORTEST} characters would match ordinary text",
        )
    if len(value) > LONGEST:
        raise UsageError(f"secret value {position} is over {LONGEST} characters", "name each of its lines")
    return value


def _rules(value: str) -> Iterator[Rule]:
    encoded = _utf8(value)

    def find(text: bytes, matches: Iterable[Match]) -> Iterator[Found]:
        spans = (match.span() for match in matches)
        return (Found(start, end, encoded) for start, end in spans if not _in_mark(text, start, end))

    yield Rule(NAMED, _spelled(value), find)
    for skipped in range(3):
        yield Rule(NAMED, _in_base64(encoded, skipped), find)


def _in_mark(text: bytes, start: int, end: int) -> bool:
    marks = _MARK.finditer(text, max(start - _MARK_BYTES, 0), end + _MARK_BYTES)
    return any(mark.start() <= start and end <= mark.end() for mark in marks)


def _spelled(value: str) -> str:
    parts = [_character(character) for character in value]
    if value.endswith("\\"):  # In pairs, or it would take the backslash of an escape that follows.
        parts[-1] = r"(?:\\+u005[cC]|(?:\\\\)+|\\|%(?:25)*5[cC])"
    if value.isdigit():  # The whole of a JSON number that holds it.
        parts = [r"-?(?:[0-9]+\.)?[0-9]*", *parts, r"[0-9]*(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"]
    return "".join(parts)


@cache
def _character(character: str) -> str:
    utf8, units = _utf8(character), character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    spellings = [
        "".join(f"{_ESCAPE}u(?i:{unit})" for unit in units),
        "".join(f"%(?:25)*(?i:{byte:02x})" for byte in utf8),
        _ESCAPE if character == "\\" else "".join(rf"\x{byte:02x}" for byte in utf8),
    ]
    if character in _SHORT_ESCAPES:
        spellings.append(_ESCAPE + _SHORT_ESCAPES[character])
    if character == " ":
        spellings.append(r"\+")
    return f"(?:{'|'.join(spellings)})"


def _in_base64(value: bytes, skipped: int) -> str:
    """After `skipped` bytes of a group of three. A digit at either end may share bits with a neighbour."""
    digits = base64.b64encode(bytes(skipped) + value).decode()
    first, (last, spare_bits) = -(-skipped * 8 // 6), divmod((skipped + len(value)) * 8, 6)
    own = (f"[{d}{_URL_SAFE[d]}]" if d in _URL_SAFE else d for d in digits[first:last])
    return f"{_BASE64}?" * bool(skipped) + _LINE_BREAK.join(own) + f"{_BASE64}?" * bool(spare_bits)


def _utf8(text: str) -> bytes:
    """The environment gives bytes that are not UTF-8 as lone surrogates."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="surrogatepass")
