"""The report page of each published bundle."""

from collections.abc import Iterator
from pathlib import Path

from ledger.audit.verification import expectations_from
from ledger.core.errors import VerificationError
from ledger.core.findings import failures
from ledger.formats.contract import Subject
from ledger.render.board.frame import GENERATOR
from ledger.render.board.model import Listing, Site
from ledger.render.board.result_page import preface
from ledger.render.page.document import page_of
from ledger.render.page.reading import examined

TRANSCRIPT_BYTES = 2_000_000


def report_pages(root: Path, site: Site) -> Iterator[tuple[str, str, bytes | None]]:
    """Each result, the path of its report, and the page. That is None where an importer is lacking here."""
    for division in site.divisions:
        for listing in division.listings():
            if listing.report is not None:
                digest = listing.row.result
                yield digest, listing.report, _page(root, listing, site.results[digest].bundle)


def _page(root: Path, listing: Listing, bundle: str) -> bytes | None:
    """No key, limit or rescorer of the caller's comes into it, so everybody gets the same bytes."""
    assert listing.bundle is not None
    assert listing.command is not None
    subject, pinned = Subject(root / listing.bundle), expectations_from(expect=bundle)
    with examined(listing.bundle, subject, pinned, strict=False) as (report, view):
        if faults := failures(report.findings):
            raise VerificationError(*faults)
        if any(finding.code == "import-unchecked" for finding in report.findings):
            return None
        name, above = listing.row.system or "bundle", preface(listing)
        page = page_of(
            report, view, name, listing.command, TRANSCRIPT_BYTES, preface=above, generator=GENERATOR
        )
    return b"".join(page.parts)
