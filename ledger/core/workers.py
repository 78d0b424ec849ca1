"""Spreading work that holds the interpreter lock: over the caller's executor, or over local processes."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

from ledger.core.threads import USABLE_CORES, in_order

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
U = TypeVar("U")

_WORTH_PROCESSES = 8
_MAX_BATCH, _BATCHES_AHEAD = 32, 1024

_adopted: Callable[[Any], Any] | None = None
"""In a forked worker, the function that it serves."""


def spread(function: Callable[[T], U], items: Sequence[T], executor: "Executor | None" = None) -> Iterator[U]:
    """Like `map`. An executor is sent `function` with each batch of items, and is left running.

    Local workers are forked, so that `function` need not be picklable. Where that is unsafe, there are none.
    """
    size = max(1, min(_MAX_BATCH, len(items) // 128))
    batches = (items[start : start + size] for start in range(0, len(items), size))
    if executor is not None:
        yield from chain.from_iterable(in_order(executor, partial(_apply, function), batches, _BATCHES_AHEAD))
    elif len(items) < _WORTH_PROCESSES or not _may_fork():
        yield from map(function, items)
    else:
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        pool = ProcessPoolExecutor(USABLE_CORES, multiprocessing.get_context("fork"), _adopt, (function,))
        try:
            yield from chain.from_iterable(in_order(pool, _apply_adopted, batches, 4 * USABLE_CORES))
        finally:
            pool.shutdown(cancel_futures=True)


def _may_fork() -> bool:
    if sys.platform != "linux" or threading.active_count() > 1 or _adopted is not None:
        return False
    import multiprocessing

    return not multiprocessing.current_process().daemon


def _apply(function: Callable[[T], U], batch: Sequence[T]) -> list[U]:
    return [function(item) for item in batch]


def _adopt(function: Callable[[Any], Any]) -> None:
    global _adopted
    _adopted = function


def _apply_adopted(batch: Sequence[Any]) -> list[Any]:
    assert _adopted is not None
    return _apply(_adopted, batch)
