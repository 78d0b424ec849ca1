"""Where a run's logs and files hold secrets. Places are told; values never are."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO

import msgspec

from ledger.core.findings import Finding, counted, failed, note
from ledger.log.lines import Line
from ledger.log.reading import LogReader
from ledger.manifests import layout
from ledger.manifests.tree import Member, Tree
from ledger.receipts.entries import DECODER, AnyEntry, Artifact, kind_of
from ledger.receipts.replay import Replayed
from ledger.scanning.credentials import CONTEXT_RULES
from ledger.scanning.escapes import plain_value
from ledger.scanning.named import LONGEST
from ledger.scanning.scanner import Hit, Scanner, redacted

_TELLING_LENGTH = 8


class Content(msgspec.Struct, frozen=True):
    """A body or a file that a release could withhold. `sealed_as` is its commitment or digest."""

    sealed_as: str
    held: bytes | Member
    log: str | None = None
    seq: int | None = None
    path: str | None = None


class Exposure(msgspec.Struct, frozen=True):
    """Without `content`, the hits are in something that the seal needs whole, such as a name."""

    where: str
    hits: Sequence[Hit]
    content: Content | None = None


def scan_record(scanner: Scanner, where: str, data: bytes) -> Iterator[Exposure]:
    if hits := scanner.scan(data):
        yield Exposure(where, hits)


def scan_content(scanner: Scanner, tree: Tree, where: str, content: Content) -> Iterator[Exposure]:
    with _opened(tree, content) as stream:
        if hits := scanner.scan_file(stream):
            name = where.encode(errors="backslashreplace")
            yield Exposure(b"".join(redacted([name], scanner.scan(name))).decode(), hits, content)


def scan_log(
    scanner: Scanner, tree: Tree, log: Replayed, leaves_out: Callable[[AnyEntry], bool] | None = None
) -> Iterator[Exposure]:
    """`leaves_out` is shown every entry in order, and says whose bodies need no scan."""
    reader = LogReader(tree.chunks(log.member), DECODER, tree.limits, log.reader.path)
    blobs: list[tuple[str, Content]] = []

    def located(entry: AnyEntry, held: bytes | Member) -> tuple[str, Content]:
        what = f"artifact {entry.name}" if isinstance(entry, Artifact) else kind_of(entry)
        commitment = entry.body.commitment if entry.body else ""
        return f"{reader.where(entry.seq)} ({what})", Content(commitment, held, log.state.name, entry.seq)

    for batch in reader:
        if scanner.scan(b"\n".join([line.entry for line in batch.lines])):
            for line, entry in batch.pairs():
                yield from scan_record(scanner, reader.where(entry.seq), bytes(line.entry))
        kept = [pair for pair in batch.pairs() if not (leaves_out and leaves_out(pair[1]))]
        for line, entry in _worth_a_look(scanner, kept):
            if (inline := line.content()) is not None:
                yield from scan_content(scanner, tree, *located(entry, inline))
            elif entry.body and (member := tree.file(layout.blob_path(entry.body.commitment))):
                blobs.append(located(entry, member))
    for where, content in sorted(blobs, key=lambda pair: pair[1].sealed_as):
        yield from scan_content(scanner, tree, where, content)


def _worth_a_look(scanner: Scanner, pairs: list[tuple[Line, AnyEntry]]) -> list[tuple[Line, AnyEntry]]:
    """Most batches hold no secret, and one scan of all their text tells."""
    if scanner.scan("\n".join([line.text for line, _ in pairs if line.text]).encode()):
        return pairs
    return [pair for pair in pairs if pair[0].text is None]


def values_of(tree: Tree, exposures: Iterable[Exposure]) -> set[str]:
    """The secrets that were known only by what stood around them, and so could be missed elsewhere."""
    values = set()
    for exposure in exposures:
        hits = [hit for hit in exposure.hits if hit.redactable and hit.rule in CONTEXT_RULES]
        if exposure.content is None or not hits:
            continue
        with _opened(tree, exposure.content) as stream:
            for hit in hits:
                stream.seek(hit.start)
                values.add(
                    plain_value(stream.read(min(hit.end - hit.start, LONGEST)))
                    .decode(errors="ignore")
                    .strip()
                )
    return {value for value in values if len(value) >= _TELLING_LENGTH}


def _opened(tree: Tree, content: Content) -> BinaryIO:
    return io.BytesIO(content.held) if isinstance(content.held, bytes) else tree.open(content.held)


def secret_findings(exposures: Iterable[Exposure], *, stops: bool) -> list[Finding]:
    """One for each secret, however often it occurs."""
    first: dict[tuple[str, bool], tuple[Exposure, Hit]] = {}
    counts: dict[tuple[str, bool], int] = {}
    for exposure in exposures:
        for hit in exposure.hits:
            key = hit.fingerprint, exposure.content is None
            first.setdefault(key, (exposure, hit))
            counts[key] = counts.get(key, 0) + 1
    findings = []
    for (fingerprint, is_fixed), (exposure, hit) in first.items():
        where = f"{exposure.where}{'!' + hit.inside if hit.inside else ''}, byte {hit.start}"
        message = f"{hit.rule}, fingerprint {fingerprint}, {counted(counts[fingerprint, is_fixed], 'time')}"
        if not stops:
            findings.append(note("secret-seen", where, message, "publish only what `ledger release` makes"))
        elif is_fixed:
            hint = (
                "a name, an entry or a record cannot be taken out; --allow FINGERPRINT passes a false alarm"
            )
            findings.append(failed("secret-unremovable", where, message, hint))
        else:
            hint = "--redact replaces it; --allow FINGERPRINT passes a false alarm"
            findings.append(failed("secret-found", where, message, hint))
    return findings
