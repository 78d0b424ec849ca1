"""The seal, and the records that it binds by digest."""

from typing import TypeVar

from ledger.checks.files import Coverage
from ledger.core import dsse, records
from ledger.core.digests import identity
from ledger.core.errors import VerificationError, rejected
from ledger.core.findings import Finding

R = TypeVar("R")


def read_part(coverage: Coverage, name: str, limit: str = "record_bytes") -> bytes:
    """A file without which nothing more can be checked."""
    findings: list[Finding] = []
    if (member := coverage.claim(name, findings)) is None:
        raise VerificationError(*findings)
    return coverage.tree.read(member, limit)


def read_envelope(coverage: Coverage, name: str, limit: str = "record_bytes") -> dsse.Envelope:
    return records.decode(read_part(coverage, name, limit), dsse.Envelope, name)


def read_bound(
    coverage: Coverage, name: str, digest: str, record_type: type[R], limit: str = "record_bytes"
) -> R:
    """The record that the seal names by `digest`. Its bytes are decoded only if they are those."""
    data = read_part(coverage, name, limit)
    require_bound(name, data, digest)
    return records.decode(data, record_type, name)


def require_bound(name: str, data: bytes, digest: str) -> None:
    if identity(data) != digest:
        cause = f"the seal binds {digest}, and this is {identity(data)}"
        raise rejected("file-changed", name, cause, records.RESAVED)
