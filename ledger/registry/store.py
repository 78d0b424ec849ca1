"""What a registry needs of the place where it is kept."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from ledger.protocols.admission.history import Index


class LastingIndex(Index, Protocol):
    def clear(self) -> None: ...


class Store(Protocol):
    """Files by name, of which only the checkpoint ever changes."""

    def read(self, name: str, /) -> bytes | None: ...

    def scratch(self) -> AbstractContextManager[Path]:
        """A private folder, from which `commit` can take files."""

    def writing(self) -> AbstractContextManager[LastingIndex]:
        """The sole right to write, once what a crashed writer left has been cleared away.

        Changes to the index last if the block ends normally. It may be lost or fall behind at any time.
        """

    def commit(
        self, files: Mapping[str, bytes | Path], checkpoint: bytes, obsolete: Sequence[str] = (), /
    ) -> None:
        """Add the files and replace the checkpoint: all of it durably, or none. Then drop `obsolete`."""
