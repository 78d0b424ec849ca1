"""Which file names evidence may use (SPEC.md, "Names")."""

import unicodedata
from collections.abc import Iterable, Iterator

from ledger.core.durable import TEMPORARY_PREFIX

MAX_NAME_BYTES = 4096
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
_NOT_PARTS = frozenset({"", ".", ".."})


def name_problem(name: str) -> str | None:
    """Why `name` cannot be a path inside evidence, or None if it can."""
    try:
        length = len(name.encode())
    except UnicodeEncodeError:
        return "is not valid UTF-8"
    if length > MAX_NAME_BYTES:
        return f"is longer than {MAX_NAME_BYTES} bytes"
    if "\0" in name:
        return "holds a NUL character"
    if not _NOT_PARTS.isdisjoint(name.split("/")):
        return "is absolute, or has a part that is empty, '.' or '..'"
    return None


def is_litter(name: str) -> bool:
    """Whether a file manager, or a command of ours that is killed, leaves files of this name behind."""
    last = name.rpartition("/")[2]
    return last in _LITTER or last.startswith(("._", TEMPORARY_PREFIX))


def composed(name: str) -> str:
    """The NFC form. A name that has been through a Mac may come back decomposed."""
    return unicodedata.normalize("NFC", name)


def collisions(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs of files or folders that some file system would take for one and the same."""
    seen: dict[str, str] = {}
    for name in names:
        spelling = name
        while spelling:
            key = _folded(spelling.rstrip("/"))
            if key in seen:
                if seen[key] != spelling:
                    yield seen[key], spelling
                break
            seen[key] = spelling
            spelling = spelling[: spelling.rfind("/", 0, -1) + 1]


def _folded(name: str) -> str:
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())
