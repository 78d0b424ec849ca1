"""A lock on a folder, between processes. It needs no file, and the system drops it if its holder dies."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from ledger.core.errors import InputError


@contextlib.contextmanager
def folder_lock(folder: Path, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Waits for its turn or, without `wait`, raises `BlockingIOError`."""
    if sys.platform == "win32":
        if not shared:
            raise InputError("writing to a registry's folder needs flock, which Windows lacks")
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
