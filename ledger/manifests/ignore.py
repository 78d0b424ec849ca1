"""Ignore rules: the part of gitignore's syntax that needs no ordering (SPEC.md, "Ignore rules").

The rules come from the evidence, so matching takes polynomial time whatever they are.
"""

from collections.abc import Iterable, Sequence

from ledger.core.errors import UsageError
from ledger.core.globs import glob_matches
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
            if (is_folder or not pattern.endswith("/")) and _matches(parts, path):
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


def _matches(parts: Sequence[str], path: Sequence[str]) -> bool:
    reached = {0}  # How many parts of the path the pattern so far can have consumed.
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(path) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(path) and glob_matches(path[n], part)}
        if not reached:
            return False
    return len(path) in reached
