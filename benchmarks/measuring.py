"""Timing whole processes."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Command:
    arguments: tuple[str, ...]
    writes: str | None = None
    """Removed before each round."""


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float


def run(command: Command) -> Measured:
    if command.writes and Path(command.writes).is_dir():
        shutil.rmtree(command.writes)
    elif command.writes:
        Path(command.writes).unlink(missing_ok=True)
    os.sync()  # So that nobody pays for writing out the files of the one before.
    started = time.perf_counter()
    with subprocess.Popen(command.arguments, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command.arguments)} failed with status {process.returncode}")
    return Measured(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def race(*commands: Command, rounds: int = 5) -> list[Measured]:
    """The median time and the peak memory of each, taking turns, after one round to warm the caches."""
    results = [[run(command) for command in commands] for _ in range(rounds + 1)][1:]
    return [
        Measured(statistics.median(m.seconds for m in own), max(m.megabytes for m in own))
        for own in zip(*results, strict=True)
    ]
