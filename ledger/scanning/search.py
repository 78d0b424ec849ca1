"""Finding the secrets in bytes that are in memory, through their escapes."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

from ledger.scanning.credentials import CREDENTIAL_RULES
from ledger.scanning.engine import constant
from ledger.scanning.escapes import Decoded, JsonDecoded, escape_start, has_json_escape, percent_decoded
from ledger.scanning.hits import Hit, fingerprint
from ledger.scanning.homes import HOME_RULES
from ledger.scanning.named import NAMED, named_rules
from ledger.scanning.private_keys import PRIVATE_KEY_RULES
from ledger.scanning.providers import PROVIDER_RULES
from ledger.scanning.rules import Found, RuleSet

RULES = (*PRIVATE_KEY_RULES, *PROVIDER_RULES, *CREDENTIAL_RULES, *HOME_RULES)
"""Of two rules that find the same bytes, the earlier one names the hit."""

_RANK = {name: rank for rank, name in enumerate(dict.fromkeys([NAMED, *(rule.name for rule in RULES)]))}
_URL_BYTE = r"""[^\x00-\x20"'\\<>]"""
_PERCENT_WORD = rf"(?:\\[nrt])?{_URL_BYTE}*%[02-7][0-9a-fA-F]{_URL_BYTE}{{2,}}"
_WIDE_TEXT = r"(?:[\t\r\n -~]\x00){6,}[\t\r\n -~]?"

Finding: TypeAlias = tuple[str, Found]


@cache
def _built_in() -> RuleSet:
    return RuleSet(RULES)


class Search:
    def __init__(self, values: Iterable[str]) -> None:
        rules = named_rules(values)
        self._named = RuleSet(rules) if rules else None

    def hits(self, data: bytes) -> list[Hit]:
        """In the order of their offsets."""
        findings = list(self._through_json(data))
        return [
            Hit(rule, fingerprint(rule, value), escape_start(data, start), end)
            for rule, (start, end, value) in _distinct(findings)
        ]

    def _through_json(self, data: bytes) -> Iterator[Finding]:
        if not has_json_escape(data):
            yield from self._through_other_encodings(data)
            return
        if self._named:  # A value may itself hold what looks like an escape.
            yield from self._named.search(data)
        decoded = JsonDecoded(data)
        yield from _traced(self._through_other_encodings(decoded.text), decoded, 0)

    def _through_other_encodings(self, text: bytes) -> Iterator[Finding]:
        yield from self._as_written(text)
        for word in constant(_PERCENT_WORD).finditer(text) if b"%" in text else ():
            decoded = percent_decoded(word[0])
            yield from _traced(self._as_written(decoded.text), decoded, word.start())
        for run in constant(_WIDE_TEXT).finditer(text) if b"\0" in text else ():
            for rule, (start, end, value) in self._as_written(run[0][::2]):
                yield rule, Found(run.start() + 2 * start, run.start() + 2 * end - 1, value)

    def _as_written(self, text: bytes) -> Iterator[Finding]:
        if self._named:
            yield from self._named.search(text)
        yield from _built_in().search(text)


def _traced(findings: Iterable[Finding], decoded: Decoded | JsonDecoded, offset: int) -> Iterator[Finding]:
    for rule, (start, end, value) in findings:
        yield rule, Found(offset + decoded.origin(start), offset + decoded.origin(end), value)


def _distinct(findings: list[Finding]) -> Iterator[Finding]:
    """Without those that repeat another's bytes, or are a part of a longer finding of the same rule."""
    findings.sort(key=lambda finding: (finding[1].start, -finding[1].end, _RANK[finding[0]]))
    reached: dict[tuple[str, bytes], int] = {}
    previous = None
    for rule, found in findings:
        kind = rule, found.value if rule == NAMED else b""
        if found.end > reached.get(kind, 0):
            reached[kind] = found.end
            if previous != (previous := (found.start, found.end)):
                yield rule, found
