"""C2SP checkpoints, their witnesses, and the proof files that carry them (docs/transparency-logs.md)."""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from cryptography.exceptions import InvalidSignature

from ledger.core import merkle, notes
from ledger.core.errors import UsageError, VerificationError, rejected
from ledger.core.findings import Finding, counted, failed, not_checked, note, some
from ledger.core.keys import PublicKey, Signer
from ledger.core.notes import Note, VerifierKey

PROOF_HEADER = "c2sp.org/tlog-proof@v1"

_MAX_NAME_BYTES = 255  # An ML-DSA cosignature gives the length of a name in one byte.
_TIME_BYTES = 8


class Checkpoint(msgspec.Struct, frozen=True):
    """The state of a log: its name, how many entries it has, and their Merkle root."""

    origin: str
    size: int
    root: bytes

    @property
    def text(self) -> bytes:
        return f"{self.origin}\n{self.size}\n{notes.to_base64(self.root)}\n".encode()


class SignedCheckpoint(msgspec.Struct, frozen=True):
    """A well-formed checkpoint. No signature has been checked: `signed_by` does that."""

    checkpoint: Checkpoint
    note: Note
    """Its text is what was signed: the checkpoint's, and any extension lines."""
    where: str

    @property
    def data(self) -> bytes:
        return self.note.data

    def signed_by(self, keys: Iterable[PublicKey]) -> tuple[PublicKey, ...]:
        """Those of `keys` that signed under the origin's name. A bad signature by one of them raises."""
        origin = self.checkpoint.origin
        if not notes.valid_name(origin):
            return ()
        named = [VerifierKey(origin, notes.ED25519, key.raw) for key in keys]
        return tuple(PublicKey(key.raw) for key in self.note.signed_by(named, self.where))


def valid_origin(text: str) -> bool:
    """Whether a new log can have this origin: it must also name the log's keys, and suit any witness."""
    return notes.valid_name(text) and text.isprintable() and len(text.encode()) <= _MAX_NAME_BYTES


def verifier_key(origin: str, key: PublicKey) -> str:
    return VerifierKey(origin, notes.ED25519, key.raw).text


def sign_checkpoint(checkpoint: Checkpoint, signers: Iterable[Signer]) -> bytes:
    if not valid_origin(checkpoint.origin):
        hint = f"an origin has 1 to {_MAX_NAME_BYTES} bytes, with no space and no +"
        raise UsageError(f"{checkpoint.origin!r} cannot be the origin of a log", hint)
    try:
        _parse_text(checkpoint.text, "checkpoint")
    except VerificationError as error:
        raise UsageError(f"this checkpoint cannot be signed: {error.findings[0].message}") from None
    return notes.sign_note(checkpoint.text, checkpoint.origin, signers).data


def parse_checkpoint(data: bytes, where: str) -> SignedCheckpoint:
    signed = notes.parse_note(data, where)
    return SignedCheckpoint(_parse_text(signed.text, where), signed, where)


def _parse_text(text: bytes, where: str) -> Checkpoint:
    lines = text.decode().split("\n")[:-1]
    if len(lines) < 3 or not all(lines):
        raise rejected(
            "tlog-malformed", where, "a checkpoint has an origin, a size, a root and no empty line"
        )
    size, root = _number(lines[1], "the size", where), _hash(lines[2], "the root", where)
    if size == 0 and root != merkle.EMPTY_ROOT:
        raise rejected("tlog-malformed", where, "the size is 0, and the root is not that of an empty tree")
    return Checkpoint(lines[0], size, root)


def _number(text: str, what: str, where: str) -> int:
    if not re.fullmatch("0|[1-9][0-9]{0,19}", text) or int(text) >= 2**64:
        raise rejected("tlog-malformed", where, f"{what} is not a plain decimal number below 2^64")
    return int(text)


def _hash(text: str, what: str, where: str) -> bytes:
    value = notes.from_base64(text)
    if value is None or len(value) != merkle.HASH_BYTES:
        raise rejected("tlog-malformed", where, f"{what} is not {merkle.HASH_BYTES} bytes in base64")
    return value


class Witnesses(msgspec.Struct, frozen=True):
    """The cosigning keys that an auditor knows, and how many distinct witnesses must have cosigned."""

    keys: tuple[VerifierKey, ...] = ()
    quorum: int | None = None
    """All of them, if None."""

    def __post_init__(self) -> None:
        for key in self.keys:
            if not key.is_cosigner:
                raise UsageError(f"{key.name} has a log's key, where a witness's (0x04 or 0x06) is needed")
        known = len(_by_witness(self.keys))
        if self.quorum is not None and (type(self.quorum) is not int or not 1 <= self.quorum <= known):
            raise UsageError(f"a quorum of {self.quorum!r} cannot be required of {known} distinct witnesses")

    def __bool__(self) -> bool:
        return bool(self.keys)

    def check(self, signed: SignedCheckpoint, where: str, log_keys: Iterable[PublicKey]) -> Iterator[Finding]:
        """Hold the cosignatures to the quorum. A bad one by a known key fails, whatever the others say."""
        if not self:
            yield from _unchecked_cosignatures(signed, where)
            return
        try:
            valid = signed.note.signed_by(self.keys, where, lambda k, s: _verify_cosignature(signed, k, s))
        except VerificationError as error:
            yield from error.findings
            return
        witnesses, own = _by_witness(self.keys), {key.raw for key in log_keys}
        others = [keys for keys in witnesses if not any(_is_the_log(key, signed, own) for key in keys)]
        names = sorted(min(key.name for key in keys) for keys in others if not keys.isdisjoint(valid))
        needed = self.quorum or len(witnesses)
        message = f"cosigned by {len(names)} of {counted(len(witnesses), 'witness', 'witnesses')}"
        message += f" ({some(names)})" if names else ""
        if len(names) >= needed:
            yield note("tlog-witnessed", where, message)
            return
        message += f", where the quorum is {needed}"
        message += "; the log is not its own witness" if len(others) < len(witnesses) else ""
        hint = None if self.quorum else "without --quorum, every witness must have cosigned"
        yield failed("tlog-quorum-unmet", where, message, hint)


def _unchecked_cosignatures(signed: SignedCheckpoint, where: str) -> Iterator[Finding]:
    if names := sorted({line.name for line in signed.note.signatures} - {signed.checkpoint.origin}):
        message = f"it has lines in the name of {some(names)}, and no witness's key was given"
        yield not_checked("tlog-cosignatures-unchecked", where, message, "pass --witness with their keys")


def _by_witness(keys: Iterable[VerifierKey]) -> list[set[VerifierKey]]:
    """Keys that share a name or key bytes, directly or through another key, are one witness."""
    witnesses: list[set[VerifierKey]] = []
    for key in keys:
        same = [w for w in witnesses if any(key.name == other.name or key.raw == other.raw for other in w)]
        witnesses = [*(w for w in witnesses if w not in same), {key}.union(*same)]
    return witnesses


def _is_the_log(key: VerifierKey, signed: SignedCheckpoint, log_keys: set[bytes]) -> bool:
    origin = signed.checkpoint.origin
    if key.name == origin or key.raw in log_keys:
        return True
    if key.type != notes.ED25519_COSIGNATURE or not notes.valid_name(origin):
        return False
    return bool(signed.note.claimed_for(VerifierKey(origin, notes.ED25519, key.raw)))


def _verify_cosignature(signed: SignedCheckpoint, key: VerifierKey, value: bytes) -> None:
    """C2SP tlog-cosignature: the time, then a signature over a message that depends on the type."""
    time, signature = int.from_bytes(value[:_TIME_BYTES]), value[_TIME_BYTES:]
    if time >= 2**63:
        raise InvalidSignature
    if key.type == notes.ED25519_COSIGNATURE:
        key.verify(signature, b"cosignature/v1\ntime %d\n" % time + signed.note.text)
        return
    head = signed.checkpoint
    cosigner = _with_length(key.name) + struct.pack(">Q", time)
    subtree = _with_length(head.origin) + struct.pack(">QQ", 0, head.size) + head.root
    key.verify(signature, b"subtree/v1\n\x00" + cosigner + subtree)


def _with_length(name: str) -> bytes:
    encoded = name.encode()
    if len(encoded) > _MAX_NAME_BYTES:
        raise InvalidSignature
    return bytes([len(encoded)]) + encoded


def add_cosignatures(signed: SignedCheckpoint, lines: bytes) -> bytes:
    """The checkpoint with the lines that witnesses returned, each in place of any earlier one of its key.

    Nothing is verified here: `Witnesses.check` the result before keeping it.
    """
    merged = {(line.name, line.key_id): line for line in signed.note.signatures}
    for line in notes.parse_signatures(lines, "cosignatures"):
        label = (line.name, line.key_id)
        if line.name == signed.checkpoint.origin and merged.get(label, line) != line:
            raise rejected("tlog-malformed", "cosignatures", "a line would replace the log's own signature")
        merged[label] = line
    return parse_checkpoint(Note(signed.note.text, tuple(merged.values())).data, signed.where).data


class Proof(msgspec.Struct, frozen=True):
    """A well-formed `.tlog-proof`. Nothing in it has been checked, and nothing signs `extra`."""

    index: int
    path: list[bytes]
    signed: SignedCheckpoint
    extra: bytes | None


def format_proof(index: int, path: Sequence[bytes], checkpoint: bytes, extra: bytes | None = None) -> bytes:
    lines = [PROOF_HEADER] if extra is None else [PROOF_HEADER, f"extra {notes.to_base64(extra)}"]
    lines += [f"index {index}", *map(notes.to_base64, path)]
    return "\n".join(lines).encode() + b"\n\n" + checkpoint


def parse_proof(data: bytes, where: str) -> Proof:
    """Whatever is accepted, `format_proof` gives back byte for byte."""
    head, _, checkpoint = data.partition(b"\n\n")
    header, *lines = notes.text_lines(head + b"\n", where)
    if header != PROOF_HEADER:
        raise rejected("tlog-malformed", where, f"its first line is not {PROOF_HEADER}")
    extra = None
    if lines and lines[0].startswith("extra "):
        extra = notes.from_base64(lines.pop(0).removeprefix("extra "))
        if extra is None:
            raise rejected("tlog-malformed", where, "the extra line is not base64")
    if not lines or not lines[0].startswith("index ") or not checkpoint:
        raise rejected("tlog-malformed", where, "a proof has an index, hashes, a blank line and a checkpoint")
    index = _number(lines[0].removeprefix("index "), "the index", where)
    path = [_hash(line, f"hash {number} of the path", where) for number, line in enumerate(lines[1:], 1)]
    return Proof(index, path, parse_checkpoint(checkpoint, where), extra)
