"""Writing a bundle. The same parts always give the same tar stream."""

from collections.abc import Iterable, Iterator

import msgspec

from ledger.bundle import blocks, tar
from ledger.core.digests import Chunk
from ledger.core.durable import StrPath, new_file
from ledger.core.errors import InputError
from ledger.manifests import layout


class Part(msgspec.Struct, frozen=True):
    """A member to be written. `chunks` is consumed once, when its turn comes."""

    name: str
    size: int
    chunks: Iterable[Chunk]

    @classmethod
    def of(cls, name: str, data: bytes) -> "Part":
        return cls(name, len(data), [data])


def write_bundle(path: StrPath, parts: Iterable[Part]) -> None:
    with new_file(path) as stream:
        stream.writelines(bundle_bytes(parts))


def bundle_bytes(parts: Iterable[Part]) -> Iterator[bytes]:
    return blocks.compress(tar_stream(sorted(parts, key=lambda part: layout.position(part.name))))


def tar_stream(parts: Iterable[Part]) -> Iterator[Chunk]:
    offset = 0
    for part in parts:
        header = tar.header(f"{layout.ROOT}/{part.name}", part.size)
        yield header
        written = 0
        for chunk in part.chunks:
            written += len(chunk)
            yield chunk
        if written != part.size:
            raise InputError(f"{part.name} changed while it was being read", "try again")
        padding = tar.padding(written)
        yield padding
        offset += len(header) + written + len(padding)
    yield tar.trailer(offset)
