"""A proof: its entries are in the sealed logs, they belong together, and the body is the committed one."""

from collections.abc import Iterator

import msgspec

from ledger.core import merkle, records
from ledger.core.digests import hex_of
from ledger.core.errors import rejected
from ledger.manifests import layout
from ledger.manifests.seal import SealedRun
from ledger.receipts import entries as e
from ledger.receipts.proof import Included, Proof


class Joined(msgspec.Struct, frozen=True):
    start: e.AttemptStarted | None = None
    end: e.AttemptEnded | None = None


def place(item: Included) -> str:
    return f"{layout.log_path(item.log)}:{item.entry.seq + 1}"


def check_inclusion(proof: Proof, sealed: SealedRun) -> None:
    heads = {head.name: head for head in sealed.logs}
    for item in (proof.event, *proof.context):
        if (head := heads.get(item.log)) is None:
            raise rejected("proof-invalid", place(item), "the seal has no such log")
        leaf, root = merkle.leaf_hash(records.encode(item.entry)), bytes.fromhex(hex_of(head.root))
        try:
            merkle.check_inclusion(leaf, item.entry.seq, head.size, item.path, root)
        except merkle.ProofError as error:
            raise rejected(
                "proof-invalid", place(item), f"the entry is not in the sealed log: {error}"
            ) from None


def context_kinds(event: e.AnyEntry) -> list[type[e.AnyEntry]]:
    """What a proof of this event must bring, in order. All but a grade's are of the event's own log."""
    if isinstance(event, e.Grade):
        return [e.ShardOpened, e.AttemptStarted, e.AttemptEnded]
    if isinstance(event, e.Verdict):
        return [e.AttemptStarted, e.AttemptEnded]
    return [] if getattr(event, "attempt", None) is None else [e.AttemptStarted]


def join(proof: Proof) -> Joined:
    """The start and the end of the event's attempt. Entries of another attempt are refused."""
    event = proof.event.entry
    for cause in _loose_ends(proof):
        raise rejected("proof-invalid", place(proof.event), cause)
    entries = [event, *(item.entry for item in proof.context)]
    return Joined(
        next((entry for entry in entries if isinstance(entry, e.AttemptStarted)), None),
        next((entry for entry in entries if isinstance(entry, e.AttemptEnded)), None),
    )


def _loose_ends(proof: Proof) -> Iterator[str]:
    event, context = proof.event.entry, proof.context
    if [type(item.entry) for item in context] != context_kinds(event):
        yield "the proof does not bring the entries that tie this event to its attempt"
    logs = {item.log for item in context} | (set() if isinstance(event, e.Grade) else {proof.event.log})
    attempt = getattr(event, "attempt", None)
    for entry in (item.entry for item in context):
        if isinstance(entry, e.AttemptStarted):
            belongs = entry.seq == attempt
        elif isinstance(entry, e.AttemptEnded):
            belongs = entry.attempt == attempt and (
                entry.digest == event.digest if isinstance(event, e.Grade) else event.seq < entry.seq
            )
        else:
            belongs = getattr(entry, "run_id", None) == getattr(event, "run_id", None)
        if not belongs or len(logs) > 1:
            yield "the entries that come with it are those of another attempt"
