"""The secret scan of all that a site would hold."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from ledger.audit import evidence as opening
from ledger.core import dsse, records
from ledger.core.findings import Finding
from ledger.manifests import layout
from ledger.receipts.exposure import Content, Exposure, scan_content, scan_log, scan_record, secret_findings
from ledger.scanning.scanner import Scanner

_ALLOW = "--allow FINGERPRINT passes a false alarm"


def screen_file(scanner: Scanner, name: str, data: bytes) -> list[Finding]:
    """A file that the site cannot do without."""
    hint = f"the log cannot drop this, so revoke the secret and then allow it; {_ALLOW}"
    return _findings(_in_record(scanner, name, data), hint)


def screen_report(scanner: Scanner, result: str, page: bytes) -> list[Finding]:
    exposures = scan_record(scanner, f"the report of {result}", page)
    return _findings(exposures, f"--without-report RESULT publishes the rest; {_ALLOW}")


def screen_bundle(scanner: Scanner, result: str, path: Path, identity: str) -> list[Finding]:
    with opening.open(path, expect=identity) as evidence:
        found = _findings(
            _in_bundle(scanner, evidence), f"--without-bundle RESULT publishes the rest; {_ALLOW}"
        )
    return [replace(finding, where=f"the bundle of {result}: {finding.where}") for finding in found]


def _findings(exposures: Iterable[Exposure], hint: str) -> list[Finding]:
    return [replace(finding, hint=hint) for finding in secret_findings(exposures, stops=True)]


def _in_record(scanner: Scanner, name: str, data: bytes) -> Iterator[Exposure]:
    """What was signed is in base64, and is scanned as it was written too."""
    yield from scan_record(scanner, name, data)
    if data.startswith(b'{"payload":'):
        yield from scan_record(
            scanner, f"{name} (payload)", records.decode(data, dsse.Envelope, name).payload
        )


def _in_bundle(scanner: Scanner, evidence: opening.Evidence) -> Iterator[Exposure]:
    """Every member. A release's edited copies and the attachments are in no log."""
    tree, run = evidence._contents.tree, evidence._contents.run
    logs = run.logs if run else ()
    for log in logs:
        yield from scan_log(scanner, tree, log)
    scanned = {log.member.name for log in logs}
    for member in tree.members():
        if member.name in (layout.SEAL, layout.RELEASE):
            yield from _in_record(scanner, member.name, tree.read(member, "table_bytes"))
        elif member.name not in scanned and not member.name.startswith(layout.BLOBS):
            yield from scan_record(
                scanner, "the name of a member", member.name.encode(errors="surrogateescape")
            )
            yield from scan_content(scanner, tree, member.name, Content("", member))
