"""A policy as people write it: TOML. Its digest is the record's, so layout and comments do not count."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec

from ledger.core import records
from ledger.core.decimals import to_decimal
from ledger.core.durable import StrPath
from ledger.core.errors import InputError, describe_os_error
from ledger.core.keys import as_public_key
from ledger.protocols.admission.policy import Policy


def load_policy(path: StrPath) -> Policy:
    """Read a policy from TOML. A key is an `ed25519:` id, or a public key file relative to the policy."""
    try:
        table = tomllib.loads(records.as_utf8(Path(path).read_bytes()).decode())
        _as_recorded(table, Path(path).parent)
        return msgspec.convert(table, Policy)
    except OSError as error:
        raise InputError(f"cannot read the policy {describe_os_error(error)}") from None
    except (ValueError, *records.DECODE_ERRORS) as error:
        raise InputError(f"{path} is not a policy: {error}") from None


def policy_text(policy: Policy) -> str:
    import tomli_w

    table = msgspec.json.decode(records.encode(policy))
    del table["kind"]
    return tomli_w.dumps({"name": table.pop("name"), **table})


def _as_recorded(table: dict[str, Any], folder: Path) -> None:
    """Turn key files into ids and numbers into decimal strings. A wrong shape is left for the decoder."""

    def key_ids(given: Any) -> Any:
        keys = [given] if isinstance(given, str) else given
        if not isinstance(keys, list) or not all(isinstance(key, str) for key in keys):
            return given
        return [as_public_key(key if key.startswith("ed25519:") else folder / key).id for key in keys]

    if "operators" in table:
        table["operators"] = key_ids(table["operators"])
    submitters = _part(table, "submitters")
    submitters.update({name: key_ids(keys) for name, keys in submitters.items()})
    for name in _part(table, "suites"):
        suite = _part(table["suites"], name)
        scoring = _part(suite, "scoring")
        groups = _part(scoring, "groups")
        for holder, field in [(suite, "max_seconds"), (scoring, "threshold"), *((groups, g) for g in groups)]:
            if field in holder and not isinstance(holder[field], bool):
                holder[field] = to_decimal(holder[field], f"suites.{name}: {field}")


def _part(table: dict[str, Any], name: str) -> dict[str, Any]:
    part = table.get(name)
    return part if isinstance(part, dict) else {}
