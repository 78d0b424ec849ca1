"""GEODE's trajectories, releases and learning views (docs/geode.md)."""

from importlib import import_module

from ledger.core.errors import InputError
from ledger.formats.geode.recognition import identify
from ledger.formats.source import Source
from ledger.formats.survey import Survey

VERSION = 1


def recognise(source: Source) -> str | None:
    claim = identify(source)
    return claim.format if claim else None


def survey(source: Source, found: Survey) -> None:
    claim = identify(source)
    assert claim is not None
    if claim.reader == "table":
        raise InputError(f"{claim.name} is one table of a GEODE learning view", "verify the view's folder")
    import_module(f"{__name__}.{claim.reader}").survey(source, claim.name, found)
