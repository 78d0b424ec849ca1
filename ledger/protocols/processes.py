"""Running a command in a process group of its own, with its output both passed on and kept."""

import contextlib
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO

import msgspec

from ledger.core.keys import PASSPHRASE_VARIABLE

_GRACE_SECONDS = 3.0
_POLL_SECONDS = 0.05
_CHUNK_BYTES = 1 << 16
_PIPE_BYTES = 1 << 20


class Ended(msgspec.Struct, frozen=True):
    returncode: int
    """Negative for the signal that ended the command."""
    timed_out: bool
    interrupted_by: int | None
    output_cut: bool
    """Whether processes that the command left behind still held its output when reading stopped."""


class _Copier(threading.Thread):
    """Copies a pipe to a file and to one of our own streams. Neither one's failure stalls the command."""

    def __init__(self, pipe: IO[bytes], kept: Path, onward: int, time_is_up: Callable[[], bool]) -> None:
        super().__init__(daemon=True)
        self._pipe, self._kept, self._onward = pipe, kept, onward
        self._time_is_up = time_is_up
        self.deadline = float("inf")
        self.cut = False
        self.error: OSError | None = None

    def run(self) -> None:
        with self._pipe:
            chunks = self._chunks()
            try:
                with self._kept.open("xb") as kept:
                    for chunk in chunks:
                        if not self._pass_on(chunk, kept):
                            return
            except OSError as error:
                self.error = error
                for chunk in chunks:
                    self._pass_on(chunk, None)

    def _pass_on(self, chunk: bytes, kept: IO[bytes] | None) -> bool:
        """False once nobody reads our stream: the command then meets a broken pipe, as it would alone."""
        try:
            left = memoryview(chunk)
            while left:
                late = self._time_is_up()
                if select.select([], [self._onward], [], 0 if late else _POLL_SECONDS)[1]:
                    with contextlib.suppress(
                        BlockingIOError
                    ):  # A pipe that is ready takes this much at once.
                        left = left[os.write(self._onward, left[: select.PIPE_BUF]) :]
                elif late:
                    break  # A reader that has stalled must not hold up the receipt.
        except OSError as error:
            return not isinstance(error, BrokenPipeError)
        finally:
            if kept:
                kept.write(chunk)
        return True

    def _chunks(self) -> Iterator[bytes]:
        allowance = _PIPE_BYTES  # After the deadline, only what the pipe can already have held.
        while True:
            ready = select.select([self._pipe], [], [], _POLL_SECONDS)[0]
            late = time.monotonic() > self.deadline
            if late and (not ready or allowance < 0):
                self.cut = True
                return
            if ready:
                if not (chunk := os.read(self._pipe.fileno(), _CHUNK_BYTES)):
                    return
                allowance -= len(chunk) if late else 0
                yield chunk


def child_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != PASSPHRASE_VARIABLE}


def run_process(
    command: Sequence[str],
    cwd: Path,
    timeout: float | None,
    kept: tuple[Path, Path],
    received: Sequence[int],
    onward: tuple[int, int],
    kills_rest: bool = False,
) -> Ended:
    """`received` is what `signals_noted` gives. With `kills_rest`, nothing in its group outlives the command.

    Raises `OSError` if the command cannot start, and `OutputLost` if its output could not be kept.
    """
    process = subprocess.Popen(
        command,
        cwd=cwd,
        env=child_environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    assert process.stdout is not None
    assert process.stderr is not None
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)

    def time_is_up() -> bool:
        return bool(received) or time.monotonic() >= deadline

    copiers = [
        _Copier(process.stdout, kept[0], onward[0], time_is_up),
        _Copier(process.stderr, kept[1], onward[1], time_is_up),
    ]
    for copier in copiers:
        copier.start()
    while not time_is_up() and process.returncode is None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
    stopped = process.poll() is None
    interrupted_by = received[0] if received and stopped else None
    if stopped:
        _end_group(process, interrupted_by or signal.SIGTERM)
    for copier in copiers:
        copier.deadline = time.monotonic() + 1
    for copier in copiers:
        copier.join()
    if kills_rest and not stopped:
        _end_group(process, signal.SIGKILL)
    for copier in copiers:
        if copier.error:
            raise OutputLost(process.returncode) from copier.error
    return Ended(
        process.returncode, stopped and not interrupted_by, interrupted_by, any(c.cut for c in copiers)
    )


class OutputLost(Exception):
    """The command ran to its end, with this return code, but its output could not be written down."""


def _end_group(process: "subprocess.Popen[bytes]", first: int) -> None:
    """Ask the whole group to end, and after a grace period kill what is left of it."""
    deadline = time.monotonic() + _GRACE_SECONDS
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, first)
        while time.monotonic() < deadline:
            process.poll()
            os.killpg(process.pid, 0)
            time.sleep(_POLL_SECONDS)
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def signals_noted() -> Iterator[list[int]]:
    """Collect the signals that would end us. One that is ignored, as under nohup, stays ignored."""
    received: list[int] = []
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                previous[number] = signal.signal(number, lambda number, _: received.append(number))
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
