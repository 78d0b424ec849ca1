"""The publisher's choices: all that a site holds which does not follow from the log."""

from ledger.core.records import Positive, Record, Sha256

FOR_HOSTS = {".gitattributes": b"* -text\n", ".nojekyll": b""}
"""They keep git and GitHub Pages from changing the files. Hosts drop them, so a site may lack them."""


class Manifest(Record, frozen=True, kw_only=True, tag_field="kind", tag="ledger.site/1"):
    """Nobody signs it, so whatever it excuses is reported. Results are named by their identities."""

    layout: Positive
    without_bundles: tuple[Sha256, ...] = ()
    without_reports: tuple[Sha256, ...] = ()
    """A result without its bundle has no report either, and need not be here."""
