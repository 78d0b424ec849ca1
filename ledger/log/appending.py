"""The file of a live log: one writer, appends that survive a kill, and syncs that are shared."""

import contextlib
import errno
import itertools
import os
import sys
import threading
import weakref
from pathlib import Path

from ledger.core import durable
from ledger.core.errors import InputError
from ledger.core.locks import lock

_live: "weakref.WeakSet[LogFile]" = weakref.WeakSet()


class LogFile:
    """An existing log, locked until `close`. The system drops the lock if the process dies.

    `stream` has no buffer: what is written to it is with the operating system.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stream = open(os.open(path, os.O_WRONLY | os.O_APPEND | durable.O_BINARY), "ab", buffering=0)  # noqa: SIM115
        if not lock(self.stream.fileno()):
            self.stream.close()
            raise being_written(path)
        self._sync_lock = threading.Lock()
        self._unsynced: dict[Path, None] = {}
        self._owed_lock = threading.Lock()
        self._tickets, self._served = itertools.count(), 0
        _live.add(self)

    @classmethod
    def create(cls, path: Path, first_line: bytes) -> "LogFile":
        """It has its lock, and its first line on disk, before it has its name: it never looks abandoned."""
        if sys.platform == "win32":  # There, an open file cannot lose a name.
            durable.write_file(path, first_line)
            return cls(path)
        with contextlib.ExitStack() as on_failure:
            with durable.new_file(path) as stream:
                stream.write(first_line)
                log = on_failure.enter_context(contextlib.closing(cls(Path(stream.name))))
            on_failure.pop_all()
        log.path = path
        return log

    @property
    def closed(self) -> bool:
        return self.stream.closed

    def truncate(self, size: int) -> None:
        self.stream.truncate(size)

    def owe_sync(self, *paths: Path) -> None:
        """Name files and folders that must be durable before the lines that follow are."""
        with self._owed_lock:
            self._unsynced.update(dict.fromkeys(paths))

    def sync(self) -> None:
        """Make all that was appended durable. Threads that arrive during one sync share the next."""
        request = next(self._tickets)
        with self._sync_lock:
            if self._served > request:
                return
            served = next(self._tickets)
            with self._owed_lock:
                owed, self._unsynced = self._unsynced, {}
            try:
                for path in owed:
                    durable.sync_path(path)
                durable.sync(self._descriptor())
                self._served = served
            except OSError:
                # The system may have dropped the data, and would report success the next time.
                self.stream.close()
                raise

    def close(self) -> None:
        with self._sync_lock:
            self.stream.close()

    def _descriptor(self) -> int:
        if self.closed:
            raise OSError(errno.EBADF, "the log was closed before this was synced", str(self.path))
        return self.stream.fileno()


def being_written(path: Path) -> InputError:
    return InputError(f"{path} is being written by a live run", "wait for that run to end, or stop it")


def is_live(path: Path) -> bool:
    with path.open("rb") as stream:
        return not lock(stream.fileno(), shared=True)


if sys.platform != "win32":

    def _close_in_child() -> None:
        """A forked child would interleave its lines, and would hold the lock after its parent died."""
        for log in list(_live):
            log.stream.close()

    os.register_at_fork(after_in_child=_close_in_child)
