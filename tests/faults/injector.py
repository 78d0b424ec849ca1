"""Stands between Python and a real folder: counts each change as a step, fails one, and keeps a model.

| Fault | At the step | Afterwards |
|---|---|---|
| error | EIO | all works |
| short | a write takes half its bytes | all works |
| full | the same, or ENOSPC | ENOSPC, but for removing and truncating |
| kill | a write takes half its bytes, and `Killed` is raised | nothing reaches the disk |
"""

import builtins
import contextlib
import errno
import io
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.faults.disk import File, Folder, Luck, listing, scan

_CALLS = ("open", "write", "ftruncate", "fsync", "mkdir", "link", "rename", "replace", "unlink", "rmdir")
real = SimpleNamespace(stream=io.open, **{name: getattr(os, name, None) for name in _CALLS})


class Killed(BaseException):
    pass


class Injector:
    def __init__(self, root):
        self.root, self._inodes = Path(root).absolute(), {}
        self.model = scan(self.root, self._inodes)
        self.steps, self._streams = [], []
        self._fault = self._at = None

    @contextlib.contextmanager
    def watching(self, fault=None, at=None):
        """`fault` may also be a function to call at the step. Fails if the model has missed a change."""
        self.steps, self._fault, self._at = [], fault, at
        try:
            with pytest.MonkeyPatch.context() as patch:
                for name in _CALLS:
                    patch.setattr(os, name, getattr(self, f"_{name}"))
                patch.setattr(os, "remove", self._unlink)
                patch.setattr(io, "open", self._stream)
                patch.setattr(builtins, "open", self._stream)
                patch.setattr("ledger.core.durable.sync", self._fsync)  # On macOS it does not call fsync.
                yield self
        finally:
            if fault == "kill":  # The system would close them, and so drop their locks.
                for stream in self._streams:
                    stream.close()
            self._streams.clear()
        seen, actual = listing(self.model), listing(scan(self.root))
        missed = sorted(name for name in seen | actual if seen.get(name, 0) != actual.get(name, 0))
        assert not missed, f"changed behind the injector's back: {missed}"

    def after_power_cut(self, seed):
        return self.model.after_cut(Luck(seed))

    def _step(self, call, *nodes):
        """Raises the fault that is due, if the call concerns the folder. True if a write is to be short."""
        if not any(nodes):
            return False
        number = len(self.steps)
        self.steps.append(call)
        if self._fault is None or number < self._at:
            return False
        if number == self._at and callable(self._fault):
            self._fault()
        elif number == self._at and self._fault == "error":
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        elif number == self._at and call == "write":
            return True
        elif self._fault == "kill":
            raise Killed
        elif self._fault == "full" and call not in ("remove", "truncate"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return False

    def _node(self, path, dir_fd=None):
        try:
            status = os.stat(path, dir_fd=dir_fd)
        except OSError:
            return None
        return self._inodes.get((status.st_dev, status.st_ino))

    def _place(self, path, dir_fd=None):
        folder, name = os.path.split(os.path.normpath(path))
        return self._node(folder or ".", dir_fd), name

    def _made(self, kind, folder, name, status):
        self._inodes.pop((status.st_dev, status.st_ino), None)  # The numbers of removed files are reused.
        if folder:
            self._inodes[status.st_dev, status.st_ino] = node = kind(status.st_mode)
            folder.change({name: node})

    def _open(self, path, flags, mode=0o777, *, dir_fd=None):
        folder, name = self._place(path, dir_fd)
        creates = flags & os.O_CREAT and not os.access(path, os.F_OK, dir_fd=dir_fd)
        emptied = self._node(path, dir_fd) if flags & os.O_TRUNC else None
        self._step("create" if creates else "truncate", folder if creates else emptied)
        descriptor = real.open(path, flags, mode, dir_fd=dir_fd)
        if creates:
            self._made(File, folder, name, os.fstat(descriptor))
        elif emptied:
            emptied.truncate(0)
        return descriptor

    def _write(self, descriptor, data):
        file, data = self._node(descriptor), bytes(data)
        is_short = self._step("write", file)
        count = real.write(descriptor, data[: (len(data) + 1) // 2] if is_short else data)
        if file:
            file.write(os.lseek(descriptor, 0, os.SEEK_CUR) - count, data[:count])
        if is_short and self._fault == "kill":
            raise Killed
        return count

    def _ftruncate(self, descriptor, size):
        self._step("truncate", file := self._node(descriptor))
        real.ftruncate(descriptor, size)
        if file:
            file.truncate(size)

    def _fsync(self, descriptor):
        self._step("sync", node := self._node(descriptor))
        if node:
            node.sync()

    def _mkdir(self, path, mode=0o777, *, dir_fd=None):
        folder, name = self._place(path, dir_fd)
        self._step("mkdir", None if self._node(path, dir_fd) else folder)
        real.mkdir(path, mode, dir_fd=dir_fd)
        self._made(Folder, folder, name, os.stat(path, dir_fd=dir_fd))

    def _link(self, source, target):
        folder, name = self._place(target)
        self._step("link", folder)
        real.link(source, target)
        if folder:
            folder.change({name: self._node(target)})

    def _rename(self, source, target):
        (old_folder, old), (folder, name) = self._place(source), self._place(target)
        self._step("rename", old_folder, folder)
        real.rename(source, target)
        if folder and folder is old_folder:
            folder.change({old: None, name: self._node(target)})
        elif folder and old_folder:
            old_folder.change({old: None})
            folder.change({name: self._node(target)})

    _replace = _rename

    def _unlink(self, path, *, dir_fd=None, call=real.unlink):
        folder, name = self._place(path, dir_fd)
        self._step("remove", folder)
        call(path, dir_fd=dir_fd)
        if folder:
            folder.change({name: None})

    def _rmdir(self, path, *, dir_fd=None):
        self._unlink(path, dir_fd=dir_fd, call=real.rmdir)

    def _stream(self, file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, **options):
        """Python's own buffers, over a raw file whose calls come here."""
        if not set(mode) & set("wxa+"):
            return real.stream(file, mode, buffering, encoding, errors, newline, **options)
        options.setdefault("opener", lambda path, flags: os.open(path, flags, 0o666))
        raw = _Raw(file if isinstance(file, int) else os.fspath(file), mode.replace("t", ""), **options)
        if self._node(raw.fileno()):
            self._streams.append(raw)
        if buffering == 0:
            return raw
        buffered = (io.BufferedRandom if "+" in mode else io.BufferedWriter)(raw)
        return buffered if "b" in mode else io.TextIOWrapper(buffered, encoding, errors, newline)


class _Raw(io.FileIO):
    def write(self, data):
        return os.write(self.fileno(), data)

    def truncate(self, size=None):
        os.ftruncate(self.fileno(), self.tell() if size is None else size)
