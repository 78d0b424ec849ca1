"""A policy as people write it: TOML. Its digest is the record's, so layout and comments do not count."""

from pathlib import Path
from typing import Any

import msgspec

from ledger.core import records
from ledger.core.durable import StrPath
from ledger.core.errors import InputError
from ledger.core.keys import as_public_key
from ledger.core.settings import load_record
from ledger.protocols.admission.policy import Policy


def load_policy(path: StrPath) -> Policy:
    """Read a policy from TOML. A key, or a time root, may be given as a file relative to the policy."""
    return load_record(path, Policy, "a policy", lambda table: _read_files(table, Path(path).parent))


def policy_text(policy: Policy) -> str:
    import tomli_w

    table = msgspec.json.decode(records.encode(policy))
    del table["kind"]
    try:
        return tomli_w.dumps({"name": table.pop("name"), **table})
    except TypeError:
        raise InputError(
            "the policy's `ext` holds a null, which TOML cannot", "read it with Python"
        ) from None


def _read_files(table: dict[str, Any], folder: Path) -> None:
    """A wrong shape is left for the decoder."""

    def key_id(key: str) -> str:
        return as_public_key(key if key.startswith("ed25519:") else folder / key).id

    def pem(root: str) -> str:
        return root if "-----BEGIN" in root else records.as_utf8((folder / root).read_bytes()).decode()

    submitters = table["submitters"] if isinstance(table.get("submitters"), dict) else {}
    places = [(table, "operators", key_id), (table, "time_roots", pem)]
    for holder, field, read in [*places, *((submitters, name, key_id) for name in submitters)]:
        given = [holder[field]] if isinstance(holder.get(field), str) else holder.get(field)
        if isinstance(given, list) and all(isinstance(item, str) for item in given):
            holder[field] = list(map(read, given))
