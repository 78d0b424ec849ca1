"""A trajectory on its own."""

from ledger.formats.geode import overview, trajectory
from ledger.formats.source import Source
from ledger.formats.survey import Survey


def survey(source: Source, name: str, found: Survey) -> None:
    summary = trajectory.check(source, name, found.findings)
    found.name = summary.id or name
    found.run_id = summary.id or None
    overview.add_ungraded(source, [summary], found)
    found.findings += overview.reservations(source, [summary])
