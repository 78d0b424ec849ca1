"""Ignore rules: the part of gitignore's syntax that needs no ordering (SPEC.md, "Ignore rules").

The rules come from the evidence, so matching takes polynomial time whatever they are.
"""

from collections.abc import Iterable

from ledger.core.errors import UsageError
from ledger.core.globs import parts_match
from ledger.manifests.names import composed


class IgnoreRules:
    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._rules = [(pattern, _parts(pattern)) for pattern in patterns]

    def __bool__(self) -> bool:
        return bool(self._rules)

    def matching(self, name: str, *, is_folder: bool) -> str | None:
        """The first rule that matches this very file or folder."""
        path = composed(name).split("/")
        for pattern, parts in self._rules:
            if (is_folder or not pattern.endswith("/")) and parts_match(path, parts):
                return pattern
        return None

    def covering(self, name: str) -> str | None:
        """The first rule that matches this file, or a folder above it."""
        rule = self.matching(name, is_folder=False)
        while rule is None and (name := name.rpartition("/")[0]):
            rule = self.matching(name, is_folder=True)
        return rule


def _parts(pattern: str) -> list[str]:
    body = composed(pattern).removesuffix("/")
    parts = body.removeprefix("/").split("/")
    if pattern.startswith("!") or {"", ".", ".."} & set(parts):
        raise UsageError(
            f"{pattern!r} is not an ignore rule", "write rules like *.tmp, cache/ or /logs/**/*.gz"
        )
    return parts if "/" in body else ["**", *parts]
