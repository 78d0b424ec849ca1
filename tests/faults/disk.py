"""A model of a disk: what each file and folder holds, and how much of that has been synced.

It promises only what POSIX does. Syncing a file says nothing of its name, and syncing a folder nothing of
its own name or of its files' content.
"""

import fnmatch
import os
import random
import shutil
import stat
from dataclasses import dataclass, field
from pathlib import Path

# SQLite writes from C, unseen. Its files are a cache, so a power cut leaves them stale or lost.
UNSEEN = "index.sqlite*"


@dataclass
class File:
    mode: int
    data: bytes = b""
    synced: bytes = b""

    def sync(self):
        self.synced = self.data

    def write(self, offset, data):
        self.data = self.data[:offset].ljust(offset, b"\0") + data + self.data[offset + len(data) :]

    def truncate(self, size):
        self.data = self.data[:size].ljust(size, b"\0")

    def after_cut(self, luck):
        data = self.synced
        if self.data != self.synced and luck.survives():
            pairs = enumerate(zip(self.synced, self.data, strict=False))
            safe = next((at for at, (old, new) in pairs if old != new), len(self.synced))
            data = self.data[:safe] + luck.garbled(self.data[safe:])
        return File(self.mode, data, data)


@dataclass
class Folder:
    mode: int
    names: dict = field(default_factory=dict)
    synced: dict = field(default_factory=dict)
    changes: list = field(default_factory=list)

    def sync(self):
        self.synced, self.changes = dict(self.names), []

    def change(self, names):
        """One atomic change. A name that maps to None is removed."""
        self.changes.append(names)
        self.names = _changed(self.names, names)

    def after_cut(self, luck):
        names = self.synced
        for change in self.changes:
            if luck.survives():
                names = _changed(names, change)
        names = {
            name: node.after_cut(luck)
            for name, node in names.items()
            if not fnmatch.fnmatch(name, UNSEEN) or luck.survives()
        }
        return Folder(self.mode, names, dict(names))


def _changed(names, change):
    return {name: node for name, node in (names | change).items() if node is not None}


class Luck:
    """What becomes of unsynced data. Seed 0 drops all of it; with another, each change has its own fate."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self._odds = self._random.choice([0.5, 0.8, 0.95]) if seed else 0

    def survives(self):
        return self._random.random() < self._odds

    def garbled(self, data):
        start, end = sorted(self._random.randint(0, len(data)) for _ in range(2))
        hole = data[:start] + bytes(end - start) + data[end:]
        return self._random.choice([data, data, data[:end], bytes(len(data)), hole])


def scan(path, inodes=None):
    """What is at `path`, taken as synced. `inodes` is filled with the node of each inode."""
    inodes = {} if inodes is None else inodes
    status = path.lstat()
    if stat.S_ISDIR(status.st_mode):
        node = Folder(status.st_mode, {child.name: scan(child, inodes) for child in sorted(path.iterdir())})
    else:
        node = File(status.st_mode, path.read_bytes())
    node.sync()
    return inodes.setdefault((status.st_dev, status.st_ino), node)


def restore(folder, path):
    """Make the real folder `path` hold just what the model does."""
    for child in path.iterdir():
        (shutil.rmtree if child.is_dir() else os.unlink)(child)
    for name, node in folder.names.items():
        if isinstance(node, Folder):
            (path / name).mkdir()
            restore(node, path / name)
        else:
            (path / name).write_bytes(node.data)
        (path / name).chmod(stat.S_IMODE(node.mode))


def listing(folder, prefix=Path()):
    """The bytes of each file, and None for each folder."""
    found = {}
    for name, node in folder.names.items():
        if isinstance(node, Folder):
            found |= {str(prefix / name): None} | listing(node, prefix / name)
        elif not fnmatch.fnmatch(name, UNSEEN):
            found[str(prefix / name)] = node.data
    return found
