"""Makes this process as like Windows as a POSIX system can be. Import it before `ledger`.

It is no substitute for Windows: paths, modes and text streams stay as they are.
"""

import asyncio  # noqa: F401  These choose their code by the platform, when they are imported.
import contextlib
import ctypes  # noqa: F401
import errno
import fcntl
import os
import pathlib  # noqa: F401
import shutil
import sqlite3  # noqa: F401
import subprocess  # noqa: F401
import sys
import tempfile  # noqa: F401
import types

import cryptography.hazmat.primitives.serialization  # noqa: F401

MODULES = "fcntl grp pty pwd resource termios tty"
# Windows has `link`, but some of its file systems and some other platforms do not.
NAMES = """O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK chown fchmod fchown fdatasync fork getegid geteuid
    getgid getuid killpg link mkfifo posix_fadvise pread pwrite register_at_fork sched_getaffinity sendfile
    setsid statvfs sync sysconf uname"""


def locking(descriptor, mode, length):
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise PermissionError(errno.EACCES, "locked") from None


def is_open(path):
    for descriptor in range(3, 64):
        with contextlib.suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                return True
    return False


def refusing(call, error, when):
    def guarded(*arguments, **options):
        if when(*arguments):
            raise error(errno.EACCES, "Windows would refuse this", str(arguments[0]))
        return call(*arguments, **options)

    return guarded


os.open = refusing(os.open, PermissionError, lambda path, *_: os.path.isdir(path))
os.unlink = refusing(os.unlink, PermissionError, is_open)
os.replace = refusing(os.replace, PermissionError, lambda *paths: any(map(is_open, paths)))
os.rename = refusing(os.rename, PermissionError, lambda source, _: is_open(source))
os.rename = refusing(os.rename, FileExistsError, lambda _, target: os.path.lexists(target))
shutil._use_fd_functions = shutil._USE_CP_SENDFILE = False
shutil._rmtree_impl = getattr(shutil, "_rmtree_unsafe", None)
for name in NAMES.split():
    vars(os).pop(name, None)
sys.modules |= dict.fromkeys(MODULES.split())
sys.modules["msvcrt"] = types.SimpleNamespace(LK_NBLCK=2, locking=locking)
sys.platform = "win32"
