"""Turning a call into a line: check it against the log's state, then append it."""

import os
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from ledger.core import durable
from ledger.core.commitments import SALT_BYTES, commit
from ledger.core.digests import Chunk
from ledger.core.errors import InputError, UsageError, VerificationError
from ledger.core.limits import DEFAULT_LIMITS
from ledger.core.merkle import leaf_hash
from ledger.core.records import encode
from ledger.log.appending import LogFile
from ledger.log.blobs import write_blob
from ledger.log.bodies import DOMAIN, INLINE_BYTES, Body, Encoding, encode_body
from ledger.log.lines import Entry, Line
from ledger.manifests import layout
from ledger.receipts.entries import DECODER, AnyEntry
from ledger.receipts.log_state import LogState

S = TypeVar("S", bound=LogState)

NO_BODY: Any = msgspec.UNSET
_SALTS_AT_ONCE = 128


class Clock:
    """The time of day at the start, and a clock that nobody can set from then on."""

    def __init__(self, not_before: int | None = None) -> None:
        self._offset = max(time.time_ns() // 1000, not_before or 0) - time.monotonic_ns() // 1000

    def __call__(self) -> int:
        return self._offset + time.monotonic_ns() // 1000


class LogWriter(Generic[S]):
    """Safe to share between threads. After a failed write it refuses to go on, and the log can be resumed."""

    def __init__(self, folder: Path, file: LogFile, state: S, clock: Clock | None) -> None:
        self.folder = folder
        self.file = file
        self.state = state
        self.lock = threading.RLock()
        self._clock = clock
        self._salts: list[bytes] = []
        self._busy = False
        file.owe_sync(folder / layout.PLAN, file.path.parent, folder, folder.parent)

    @classmethod
    def create(
        cls, folder: Path, state: S, kind: type[Entry], *, timed: bool = True, **fields: Any
    ) -> "LogWriter[S]":
        """Start a log. It takes its name with its first line in it."""
        clock = Clock() if timed else None
        raw, entry = _checked(kind(seq=0, time=clock() if clock else None, **fields))
        _apply(state, entry, raw)
        path = folder / layout.log_path(state.name)
        path.parent.mkdir(exist_ok=True)
        durable.write_file(path, encode(Line(msgspec.Raw(raw))) + b"\n", synced=False)
        return cls(folder, LogFile(path), state, clock)

    def now(self) -> int | None:
        return self._clock() if self._clock else None

    def append(self, kind: type[Entry], value: object = NO_BODY, **fields: Any) -> int:
        """Record an entry with `value` as its body. Returns the entry's position."""
        if value is NO_BODY:
            return self._append(kind, None, b"", b"", fields)
        encoding, content = encode_body(value)
        if len(content) > INLINE_BYTES:
            return self.append_blob(kind, encoding, [content], **fields)
        salt = self._new_salt()
        body = Body(commit(DOMAIN, salt, content), encoding, len(content))
        return self._append(kind, body, salt, content, fields)

    def append_blob(
        self, kind: type[Entry], encoding: Encoding, chunks: Iterable[Chunk], **fields: Any
    ) -> int:
        self.require_open()
        salt = self._new_salt()
        body = write_blob(self.folder, encoding, salt, chunks)
        path = self.folder / layout.blob_path(body.commitment)
        try:
            with self.lock:
                position = self._append(kind, body, salt, b"", fields)
                self.file.owe_sync(path, path.parent, self.folder)
        except UsageError:
            path.unlink()
            raise
        return position

    def require_open(self) -> None:
        if self.state.closed:
            raise UsageError(f"{self.file.path} is closed for good")
        if self.file.closed:
            raise InputError(
                f"this process no longer writes {self.file.path}",
                "a write failed, its block was left, or this is a forked child; open it again to resume",
            )

    def _append(
        self, kind: type[Entry], body: Body | None, salt: bytes, content: bytes, fields: dict[str, Any]
    ) -> int:
        with self.lock:
            if self.file.closed or self._busy:
                self.require_open()
                raise UsageError("an event cannot be recorded from a signal handler that interrupted another")
            if "time" not in fields and self._clock:
                fields["time"] = self._clock()
            raw, entry = _checked(kind(seq=self.state.size, body=body, **fields))
            line = encode(Line.holding(raw, body, salt, content) if body else Line(msgspec.Raw(raw))) + b"\n"
            if len(line) > DEFAULT_LIMITS.line_bytes:
                raise UsageError(f"the entry takes {len(raw):,} bytes; put what is large in its body")
            try:
                self._busy = True
                _apply(self.state, entry, raw)
                self.file.append(line)
            except UsageError:
                raise
            except BaseException as error:
                # The state and the file may now disagree. Only a replay can tell.
                self.file.close()
                if isinstance(error, OSError) and error.filename is None:
                    error.filename = str(self.file.path)
                raise
            finally:
                self._busy = False
            return entry.seq

    def _new_salt(self) -> bytes:
        try:
            return self._salts.pop()
        except IndexError:
            pool = os.urandom(SALT_BYTES * _SALTS_AT_ONCE)
            self._salts += [pool[at : at + SALT_BYTES] for at in range(SALT_BYTES, len(pool), SALT_BYTES)]
            return pool[:SALT_BYTES]


def _checked(entry: Entry) -> tuple[bytes, AnyEntry]:
    """The entry's bytes, and the entry as a verifier will read them."""
    try:
        raw = encode(entry)
        decoded = DECODER.decode(raw)
    except (msgspec.ValidationError, TypeError, UnicodeError) as error:
        raise UsageError(f"this cannot be recorded: {error}") from None
    if decoded != entry:
        raise UsageError("this cannot be recorded: a name must be a string")
    return raw, decoded


def _apply(state: LogState, entry: Entry, raw: bytes) -> None:
    try:
        state.apply(entry, leaf_hash(raw))
    except VerificationError as error:
        raise UsageError(error.findings[0].message, error.hint) from None
