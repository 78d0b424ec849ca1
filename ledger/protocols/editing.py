"""The edits that turn a sealed bundle into a release, and the parts that they leave."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ledger.bundle.writing import Part
from ledger.core.durable import temporary_in
from ledger.log.lines import Line, encode_lines
from ledger.log.reading import LogReader
from ledger.manifests import layout
from ledger.manifests.release import Redaction, Release, Review, WithheldBodies, WithheldFile
from ledger.manifests.tree import Tree, file_chunks
from ledger.receipts.entries import DECODER
from ledger.receipts.exposure import Content
from ledger.receipts.replay import Replayed
from ledger.scanning.scanner import Hit, Scanner, redacted


class Edits:
    """Edited copies and rewritten logs are kept in the folder `scratch` until the release is written."""

    def __init__(self, tree: Tree, scratch: Path) -> None:
        self._tree, self._scratch = tree, scratch
        self._bodies: dict[str, dict[int, str]] = {}
        self.files: dict[str, str] = {}
        self._redactions: list[Redaction] = []
        self._copies: dict[str, Path] = {}

    def withhold_body(self, log: str, seq: int, reason: str) -> None:
        self._bodies.setdefault(log, {})[seq] = reason

    def lacks(self, log: str, seq: int) -> bool:
        return seq in self._bodies.get(log, ())

    def redact(self, content: Content, hits: Iterable[Hit], scanner: Scanner) -> None:
        """Withhold the content, and keep an edited copy if one can be made that is clean."""
        hits = list(hits)
        copied = all(hit.redactable for hit in hits) and self._copy(content, hits, scanner)
        reason = (
            "redacted, since it holds a secret" if copied else "it may hold a secret, and cannot be edited"
        )
        if content.log is not None and content.seq is not None:
            self.withhold_body(content.log, content.seq, reason)
        elif content.path is not None:
            self.files[content.path] = reason

    def record(self, seal: str, review: Review, supersedes: str | None) -> Release:
        bodies = [
            WithheldBodies(log, tuple(_ranges(seq for seq in reasons if reasons[seq] == reason)), reason)
            for log, reasons in sorted(self._bodies.items())
            for reason in sorted(set(reasons.values()))
        ]
        files = [WithheldFile(path, reason) for path, reason in sorted(self.files.items())]
        redactions = sorted(self._redactions, key=lambda r: (r.log or "", r.seq or 0, r.path or ""))
        return Release(seal, review, tuple(bodies), tuple(files), tuple(redactions), supersedes)

    def copies(self) -> Iterator[Part]:
        for digest, path in self._copies.items():
            yield Part(layout.redacted_path(digest), path.stat().st_size, file_chunks(path))

    def log_parts(self, log: Replayed) -> Iterator[Part]:
        """The log with neither the withheld bodies nor their salts, and the blobs that stay."""
        name, path = log.state.name, temporary_in(self._scratch)
        with path.open("xb") as stream:
            for batch in LogReader(
                self._tree.chunks(log.member), DECODER, self._tree.limits, log.reader.path
            ):
                lines = [
                    Line(entry=line.entry) if self.lacks(name, e.seq) else line for line, e in batch.pairs()
                ]
                stream.write(encode_lines(lines))
        yield Part(log.reader.path, path.stat().st_size, file_chunks(path))
        for blob in log.reader.blobs:
            member = self._tree.file(layout.blob_path(blob.body.commitment))
            if member and not self.lacks(name, blob.seq):
                yield Part(member.name, member.size, self._tree.chunks(member))

    def _copy(self, content: Content, hits: list[Hit], scanner: Scanner) -> bool:
        held, path = content.held, temporary_in(self._scratch)
        chunks = [held] if isinstance(held, bytes) else map(bytes, self._tree.chunks(held))
        with path.open("x+b") as stream:
            stream.writelines(redacted(chunks, hits))
            size = stream.tell()
            stream.seek(0)
            digest = "sha256:" + hashlib.file_digest(stream, "sha256").hexdigest()
            stream.seek(0)
            if scanner.scan_file(stream):
                return False
        self._copies[digest] = path
        self._redactions.append(
            Redaction(digest, size, content.sealed_as, content.log, content.seq, content.path)
        )
        return True


def _ranges(positions: Iterable[int]) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for position in sorted(positions):
        start = ranges.pop()[0] if ranges and ranges[-1][1] == position else position
        ranges.append((start, position + 1))
    return ranges
