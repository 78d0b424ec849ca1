"""Secrets among what goes onto a page. Places are told, and only to the page's maker."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ledger.core.findings import Finding, counted, note
from ledger.scanning.scanner import Scanner

_HINT = "before you share it, make it again from what `ledger release --redact` writes"


class Shown(NamedTuple):
    """Text on the page, and what followed it before a cut."""

    where: str
    text: str
    beyond: str = ""


class Lookout:
    def __init__(self) -> None:
        self._scanner = Scanner()
        self._first: dict[str, tuple[str, str]] = {}
        self._counts: Counter[str] = Counter()

    def watch(self, pieces: Sequence[Shown]) -> None:
        """Most pages hold no secret, and one scan of many pieces tells."""
        if not self._scanner.scan(_encoded("\n".join(piece.text + piece.beyond for piece in pieces))):
            return
        for piece in pieces:
            shown = _encoded(piece.text)
            for hit in self._scanner.scan(shown + _encoded(piece.beyond)):
                if hit.start < len(shown):
                    self._first.setdefault(hit.fingerprint, (piece.where, hit.rule))
                    self._counts[hit.fingerprint] += 1

    def findings(self) -> list[Finding]:
        found = []
        for fingerprint, (where, rule) in self._first.items():
            what = f"{rule}, fingerprint {fingerprint}, {counted(self._counts[fingerprint], 'time')}"
            found.append(
                note("page-secret", where, f"the page holds what looks like a secret: {what}", _HINT)
            )
        return found


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
