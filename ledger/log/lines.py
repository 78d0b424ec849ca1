"""A log is one line for each event: its entry, and the salt and bytes of its body (SPEC.md, "Logs")."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec

from ledger.core.commitments import SALT_BYTES
from ledger.core.digests import Chunk
from ledger.core.limits import Limits
from ledger.core.records import Count, Extensions, Record
from ledger.log.bodies import UTF8_ENCODINGS, Body

Salt = Annotated[bytes, msgspec.Meta(min_length=SALT_BYTES, max_length=SALT_BYTES)]


class Entry(Record, frozen=True, kw_only=True, gc=False, tag_field="kind"):
    """What every entry has. `time` is in microseconds since 1970, by the writer's clock."""

    seq: Count
    time: Count | None = None
    body: Body | None = None
    ext: Extensions | None = None


class Line(Record, frozen=True, gc=False):
    """Only `entry` is a leaf of the log's tree, so the rest can be withheld."""

    entry: msgspec.Raw
    salt: Salt | None = None
    text: str | None = None
    base64: bytes | None = None

    @classmethod
    def holding(cls, entry: bytes, body: Body, salt: bytes, content: bytes) -> "Line":
        if body.blob:
            return cls(msgspec.Raw(entry), salt)
        if body.encoding in UTF8_ENCODINGS:
            return cls(msgspec.Raw(entry), salt, content.decode())
        return cls(msgspec.Raw(entry), salt, None, content)

    def content(self) -> bytes | None:
        return self.base64 if self.text is None else self.text.encode()


def whole_lines(chunks: Iterable[Chunk], limits: Limits, where: str) -> Iterator[bytes]:
    """The stream in batches that end with a line feed. The last does not, if the last line is torn."""
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        cut = data.rfind(b"\n") + 1
        if len(data) > limits.line_bytes:
            limits.enforce("line_bytes", max(map(len, data.split(b"\n"))), f"a line of {where}")
        if cut:
            yield data[:cut]
        rest = data[cut:]
    if rest:
        yield rest
