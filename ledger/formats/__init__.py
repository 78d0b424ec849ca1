"""One reader per format. A reader is imported only when the ones before it have declined."""

from collections.abc import Iterator
from importlib import import_module
from typing import cast

from ledger.formats.contract import Reader

_BUILT_IN = (
    *("native", "genesisbench", "tlog", "genesis_analysis", "in_toto", "harnesses"),
    *("genesis_code", "agy", "protocol_packs", "crucible", "robotics"),
)


def readers() -> Iterator[Reader]:
    for name in _BUILT_IN:
        yield cast(Reader, import_module(f"ledger.formats.{name}"))
