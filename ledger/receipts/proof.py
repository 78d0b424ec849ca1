"""A proof that one event belongs to a sealed run, without the rest of it (SPEC.md, "Proofs")."""

from typing import Annotated

from msgspec import Meta

from ledger.core import dsse
from ledger.core.records import Record
from ledger.log.lines import Salt
from ledger.manifests.seal import LogName
from ledger.receipts.entries import AnyEntry

Hash = Annotated[bytes, Meta(min_length=32, max_length=32)]


class Included(Record, frozen=True):
    """An entry, and its audit path to the root that the seal has for its log."""

    log: LogName
    entry: AnyEntry
    path: Annotated[tuple[Hash, ...], Meta(max_length=64)]


class Proof(Record, frozen=True, tag_field="kind", tag="ledger.proof/1"):
    """`context` ties the event to a task and a trial. With `salt` alone, the body travels apart."""

    seal: dsse.Envelope
    event: Included
    context: Annotated[tuple[Included, ...], Meta(max_length=3)] = ()
    salt: Salt | None = None
    content: bytes | None = None
