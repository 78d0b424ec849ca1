"""`verify_all`: many pieces of evidence, on many cores or machines."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ledger.audit.report import Refusal, Report
from ledger.audit.trust import trusted_keys, witness_keys
from ledger.audit.verification import verify
from ledger.core.arguments import several
from ledger.core.durable import StrPath
from ledger.core.errors import InputError
from ledger.core.urls import require_offline
from ledger.core.workers import spread

if TYPE_CHECKING:
    from concurrent.futures import Executor


def verify_all(
    paths: Iterable[StrPath], *, executor: "Executor | None" = None, **options: Any
) -> Iterator[Report | Refusal]:
    """For each path in turn, what `verify` gives with these `options`, or why it gives no verdict.

    The work goes to local processes, or to `executor`. Its workers are sent the keys. They must find each
    path, and any other file in `options`, where this process does.
    """
    # An iterator would be used up by the first path.
    options = {name: list(value) if isinstance(value, Iterator) else value for name, value in options.items()}
    options["trust"] = trusted_keys(options.get("trust", ()))
    options["witnesses"] = witness_keys(options.get("witnesses", ()))
    given = [(os.fspath(path), Path(path).absolute() if executor else path) for path in several(paths)]
    for name, _ in given:  # A refusal would repeat it, with any password.
        require_offline(name)
    return spread(partial(_verify, options), given, executor)


def _verify(options: dict[str, Any], given: tuple[str, StrPath]) -> Report | Refusal:
    try:
        return replace(verify(given[1], **options), path=given[0])
    except InputError as error:
        return Refusal(given[0], error.message, error.hint)
