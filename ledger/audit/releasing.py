"""`release`: a public copy of a bundle, under the original's signature and the publisher's."""

import datetime
from collections.abc import Iterable, Iterator
from pathlib import Path

from ledger.audit import evidence as opening
from ledger.audit.report import Report
from ledger.bundle.writing import Part, write_bundle
from ledger.core import canonical, dsse, records
from ledger.core.arguments import several
from ledger.core.clock import utc_text
from ledger.core.digests import identity, require_identity
from ledger.core.durable import StrPath, new_file, require_writable, scratch_beside
from ledger.core.errors import InputError, UsageError, VerificationError
from ledger.core.findings import Finding, counted, note
from ledger.core.keys import PublicKeyLike
from ledger.core.limits import DEFAULT_LIMITS, Limits
from ledger.formats.harnesses import run_id_of
from ledger.formats.native.contents import Contents
from ledger.formats.survey import Survey
from ledger.manifests import layout
from ledger.manifests.release import PAYLOAD_TYPE, Release, Review
from ledger.manifests.seal import Keys, Signed, as_signed, as_signers
from ledger.manifests.tree import Progress, file_chunks
from ledger.protocols.editing import Edits
from ledger.protocols.withholding import Selection
from ledger.receipts.entries import AnyEntry
from ledger.receipts.exposure import (
    Content,
    Exposure,
    scan_content,
    scan_log,
    scan_record,
    secret_findings,
    values_of,
)
from ledger.scanning.scanner import Scanner

DEFAULT_METHOD = "an automatic scan for secrets"
DEFAULT_REASON = "the publisher's choice"


def release(
    path: StrPath,
    output: StrPath,
    *,
    key: Keys,
    reviewer: str,
    method: str = DEFAULT_METHOD,
    reviewed_at: datetime.datetime | None = None,
    withhold_bodies: bool = False,
    withhold_kinds: str | Iterable[str] = (),
    withhold_tools: str | Iterable[str] = (),
    withhold: str | Iterable[str] = (),
    only: str | Iterable[str] = (),
    reason: str = DEFAULT_REASON,
    redact: bool = False,
    secrets: str | Iterable[str] = (),
    allow: str | Iterable[str] = (),
    supersedes: str | None = None,
    trust: PublicKeyLike | Iterable[PublicKeyLike] = (),
    expect: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress | None = None,
) -> Signed:
    """Verify a bundle, and write a copy that can be published to `output`.

    `withhold` and `only` are a deny-list and an allow-list of patterns for files and artifacts. All that
    stays is scanned for secrets, and for the values in `secrets`. A hit raises `VerificationError`, unless
    `redact` is set or its fingerprint is in `allow`. Making the same release again succeeds.
    """
    named, allowed = several(secrets), several(allow)
    signers, scanner = as_signers(key), Scanner(named, allowed, limits)
    written_at = _time_of_release(Path(output), limits)
    review = Review(reviewer, written_at if written_at and not reviewed_at else utc_text(reviewed_at), method)
    earlier = None if supersedes is None else require_identity(supersedes)
    if not isinstance(reason, str) or not 0 < len(reason) <= 8192:
        raise UsageError("a reason is text of 1 to 8,192 characters")
    canonical.check(reason, "the reason")
    selection = Selection(
        bodies=withhold_bodies,
        kinds=withhold_kinds,
        tools=withhold_tools,
        deny=withhold,
        allow=only,
        reason=reason,
    )
    if written_at is None:
        require_writable(Path(output))
    with (
        opening.open(
            path, trust=trust, expect=expect, allow_unpinned=True, limits=limits, progress=progress
        ) as evidence,
        scratch_beside(Path(output)) as scratch,
    ):
        contents, edits = evidence._contents, Edits(evidence._contents.tree, scratch)
        seal = _original_seal(contents, evidence.report)
        # A password that is known by its name in one place, withheld or not, may stand bare in another.
        seen = values_of(contents.tree, _exposures(contents, Selection(), edits, scanner))
        scanner = Scanner([*named, *sorted(seen)], allowed, limits) if seen else scanner
        _edit(_exposures(contents, selection, edits, scanner), edits, scanner, redact=redact)
        selection.require_all_used()
        record = edits.record(identity(seal.payload), review, earlier)
        own_words = records.encode([review, reason, seal.payload.decode()])
        _edit(scan_record(scanner, layout.RELEASE, own_words), edits, scanner, redact=False)
        envelope = dsse.sign(PAYLOAD_TYPE, records.encode(record), signers)
        parts = [
            Part.of(layout.SEAL, records.encode(seal)),
            Part.of(layout.RELEASE, records.encode(envelope)),
            *(Part.of(name, token) for name, token in contents.tokens.items()),
        ]
        _write(scratch / "release", output, [*parts, *_kept(contents, edits), *edits.copies()], limits)
        notes = [*_warnings(contents, evidence.report, record, edits, selection)]
    return as_signed(output, envelope, notes)


def _time_of_release(output: Path, limits: Limits) -> str | None:
    """A call that failed or was killed may have left its whole output. A retry must match its time."""
    if not output.is_file():
        return None
    try:
        with opening.open(output, allow_unpinned=True, limits=limits) as evidence:
            record = evidence._contents.release
    except (InputError, VerificationError):
        return None
    return None if record is None else record.review.time


def _original_seal(contents: Contents, report: Report) -> dsse.Envelope:
    if contents.envelope is None:
        raise InputError(f"{report.path} is not sealed", "`ledger seal` makes a bundle to release")
    if contents.release is not None:
        raise InputError(
            f"{report.path} is a release already", "release the original again, with --supersedes"
        )
    return contents.envelope


def _exposures(
    contents: Contents, selection: Selection, edits: Edits, scanner: Scanner
) -> Iterator[Exposure]:
    """Withhold what was asked for, and scan the rest."""
    if contents.inventory is not None:
        yield from scan_record(scanner, layout.INVENTORY, records.encode(contents.inventory))
        for file in contents.inventory.files:
            if reason := selection.file_reason(file.path):
                edits.files[file.path] = reason
            elif member := contents.tree.file(contents.prefix + file.path):
                yield from scan_content(
                    scanner, contents.tree, file.path, Content(file.digest, member, path=file.path)
                )
    if contents.run is not None:
        plan = contents.run.outcome.plan
        yield from scan_record(scanner, layout.PLAN, records.encode(plan))
        for log in contents.run.logs:

            def withheld(entry: AnyEntry, name: str = log.state.name) -> bool:
                if reason := selection.body_reason(entry, imported=plan.imported is not None):
                    edits.withhold_body(name, entry.seq, reason)
                return reason is not None

            yield from scan_log(scanner, contents.tree, log, withheld)


def _edit(exposures: Iterable[Exposure], edits: Edits, scanner: Scanner, *, redact: bool) -> None:
    def remaining() -> Iterator[Exposure]:
        for exposure in exposures:
            if redact and exposure.content is not None:
                edits.redact(exposure.content, exposure.hits, scanner)
            else:
                yield exposure

    if findings := secret_findings(remaining(), stops=True):
        raise VerificationError(*findings)


def _kept(contents: Contents, edits: Edits) -> Iterator[Part]:
    if contents.inventory is not None:
        yield Part.of(layout.INVENTORY, records.encode(contents.inventory))
        for file in contents.inventory.files:
            if file.path not in edits.files and (member := contents.tree.file(contents.prefix + file.path)):
                yield Part(layout.FILES + file.path, member.size, contents.tree.chunks(member))
    if contents.run is not None:
        yield Part.of(layout.PLAN, records.encode(contents.run.outcome.plan))
        yield Part.of(layout.RECEIPT, records.encode(contents.run.receipt))
        for log in contents.run.logs:
            yield from edits.log_parts(log)


def _write(draft: Path, output: StrPath, parts: list[Part], limits: Limits) -> None:
    """Nothing gets the public name before it has been read back."""
    write_bundle(draft, parts)
    opening.open(draft, allow_unpinned=True, limits=limits).close()
    with new_file(output) as stream:
        stream.writelines(file_chunks(draft))


def _warnings(
    contents: Contents, report: Report, record: Release, edits: Edits, selection: Selection
) -> Iterator[Finding]:
    bodies = record.withheld_bodies
    amount = counted(len(record.files), "file") if contents.inventory else counted(bodies, "body", "bodies")
    yield note(
        "release-made", layout.RELEASE, f"{amount} withheld, {len(record.redactions):,} with an edited copy"
    )
    if record.files:
        cause = "the seal has plain digests of the withheld files, so a guess at one can be confirmed"
        yield note("withheld-guessable", layout.INVENTORY, cause, "change any secret that they hold")
    if contents.run is None or (imported := contents.run.outcome.plan.imported) is None:
        return
    shard = contents.run.outcome.shards[0]
    if any(edits.lacks(shard.name, entry.seq) for entry in shard.files.values()):
        if shard.run_id == run_id_of(imported.importer, Survey(), report.facts.get("source", "")):
            cause = "the run id is a digest of the originals, so a guess at all their bytes can be confirmed"
            yield note("withheld-guessable", "run id", cause, "change any secret that they hold")
        if selection.withheld_by_name and not selection.selects_bodies:
            cause = "the events that were derived from the withheld originals are in the release"
            yield note("originals-echoed", layout.LOGS, cause, "--withhold-bodies takes them out too")
