"""The keys that an auditor names: signers, logs and witnesses, from text or from files."""

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

from ledger.core.arguments import several
from ledger.core.durable import StrPath
from ledger.core.errors import InputError, UsageError
from ledger.core.keys import PublicKey, as_public_key, public_key_in, read_key_file

if TYPE_CHECKING:
    from ledger.core.notes import VerifierKey
    from ledger.log.witnesses import Witnesses

TrustLike: TypeAlias = "StrPath | PublicKey | VerifierKey"
WitnessLike: TypeAlias = "StrPath | VerifierKey"

# Enough to tell a verifier key from a path or a PEM file, without loading the code that parses one.
_VERIFIER_KEY = r"(?m)^[^\s+#][^\s+]*\+[0-9a-fA-F]{8}\+[A-Za-z0-9+/]{40}"


def trusted_keys(given: "TrustLike | Iterable[TrustLike]") -> "list[PublicKey | VerifierKey]":
    """Keys to trust anywhere, and verifier keys, each to trust for the one log that it names."""
    keys = _load_all(given)
    for key in keys:
        if not isinstance(key, PublicKey) and key.is_cosigner:
            raise UsageError(f"{key.name} has a witness's key, not a log's", "pass it as --witness")
    return keys


def witness_keys(given: "WitnessLike | Iterable[WitnessLike]") -> "list[VerifierKey]":
    keys = []
    for key in _load_all(given):
        if isinstance(key, PublicKey):
            raise UsageError(f"{key.id} names no witness", "give a verifier key, which reads NAME+ID+BASE64")
        keys.append(key)
    return keys


def witnesses_from(given: "WitnessLike | Iterable[WitnessLike]", quorum: int | None) -> "Witnesses | None":
    keys = witness_keys(given)
    if not keys and quorum is None:
        return None
    from ledger.log.witnesses import Witnesses

    return Witnesses(tuple(keys), quorum)


def _load_all(given: object) -> "list[PublicKey | VerifierKey]":
    return [key for item in several(given) for key in _load(item)]


def _load(given: TrustLike) -> "Iterable[PublicKey | VerifierKey]":
    if isinstance(given, str) and re.match(_VERIFIER_KEY, given):
        return _verifier_keys(given, "the key given")
    if isinstance(given, PublicKey) or (isinstance(given, str) and given.startswith("ed25519:")):
        return [as_public_key(given)]
    if isinstance(given, str | os.PathLike):
        data = read_key_file(given)
        if b"-----BEGIN" not in data and re.search(_VERIFIER_KEY, text := data.decode(errors="replace")):
            return _verifier_keys(text, given)
        return [public_key_in(data, given)]
    from ledger.core.notes import VerifierKey

    return [given if isinstance(given, VerifierKey) else as_public_key(given)]


def _verifier_keys(text: str, source: StrPath) -> "list[VerifierKey]":
    """One key to a line, among blank lines and `#` comments."""
    from ledger.core.notes import VerifierKey

    keys = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        try:
            keys.append(VerifierKey.from_text(line))
        except InputError as error:
            raise InputError(f"{source}, line {number}: {error.message}", error.hint) from None
    return keys
