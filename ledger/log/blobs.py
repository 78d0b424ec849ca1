"""Bodies in files of their own, each named by its commitment."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ledger.core.commitments import commit_chunks
from ledger.core.digests import Chunk
from ledger.core.durable import temporary_in
from ledger.core.findings import Finding, failed
from ledger.log.bodies import DOMAIN, Body, Encoding
from ledger.log.reading import Blob
from ledger.manifests import layout
from ledger.manifests.hashing import map_files
from ledger.manifests.tree import Member, Tree


def write_blob(folder: Path, encoding: Encoding, salt: bytes, chunks: Iterable[Chunk]) -> Body:
    """Copy a body into a run folder. The caller owes a sync of the file and of its folder."""
    temporary = temporary_in(folder / layout.BLOBS)
    temporary.parent.mkdir(exist_ok=True)
    try:
        with temporary.open("xb") as stream:

            def copied() -> Iterator[Chunk]:
                for chunk in chunks:
                    stream.write(chunk)
                    yield chunk

            body = Body(commit_chunks(DOMAIN, salt, copied()), encoding, stream.tell(), blob=True)
        os.rename(temporary, folder / layout.blob_path(body.commitment))
    except BaseException:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise
    return body


def faulty_blobs(tree: Tree, blobs: Iterable[Blob]) -> list[tuple[Blob, Finding]]:
    """The blobs that are absent or changed. They are read in the order in which a bundle holds them."""
    faults = []

    def present() -> Iterator[tuple[Member, Blob]]:
        for blob in sorted(blobs, key=lambda blob: blob.body.commitment):
            name = layout.blob_path(blob.body.commitment)
            if member := tree.file(name):
                yield member, blob
            else:
                faults.append((blob, failed("body-missing", blob.where, f"its body, {name}, is not here")))

    def matches(member: Member, blob: Blob) -> bool:
        return (
            member.size == blob.body.size
            and commit_chunks(DOMAIN, blob.salt, tree.chunks(member)) == blob.body.commitment
        )

    for member, blob, sound in map_files(tree, matches, present()):
        if not sound:
            cause = f"{member.name} is not the body that the entry commits to"
            faults.append((blob, failed("body-changed", blob.where, cause)))
    return faults
