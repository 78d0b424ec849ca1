"""The JSON Schema of each record, and an example of it."""

import base64
import json
from typing import get_args

import msgspec

from ledger.core import dsse
from ledger.log.lines import Line
from ledger.manifests.inventory import Inventory
from ledger.manifests.release import Release
from ledger.manifests.seal import FolderManifest, Seal
from ledger.protocols.execution import Invocation
from ledger.protocols.surroundings import Snapshot
from ledger.receipts.entries import AnyEntry, kind_of
from ledger.receipts.plan import Plan
from ledger.receipts.proof import Proof
from ledger.receipts.receipt import Receipt
from tools import cases, forge

ENTRIES = {f"receipts/entry.{kind_of(kind)}": kind for kind in get_args(AnyEntry)}
TYPES = {
    "receipts/plan": Plan,
    "receipts/line": Line,
    **ENTRIES,
    "receipts/receipt": Receipt,
    "receipts/invocation": Invocation,
    "receipts/snapshot": Snapshot,
    "manifests/envelope": dsse.Envelope,
    "manifests/seal": Seal,
    "manifests/inventory": Inventory,
    "manifests/folder-manifest": FolderManifest,
    "manifests/release": Release,
    "manifests/proof": Proof,
}


def schema(record_type):
    found = msgspec.json.schema(record_type)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_without_noise(found)}


def _without_noise(value):
    """Docstrings differ between versions of Python, and a default is never written."""
    if isinstance(value, list):
        return [_without_noise(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: _without_noise(item) for key, item in value.items() if key not in ("description", "default")}


def examples():
    draft = cases.run()
    draft.insert(
        "patch",
        cases.e("event", attempt="a", name="plan-updated", text="Run the tests next."),
        cases.e("exit", attempt="a", status=0),
        cases.e("feedback", attempt="a", verifier="self", reward="0.9"),
    )
    draft.insert("b2", cases.e("failure", attempt="b2", cause="timeout"))
    draft.entry("b2 ends")["cause"] = "timeout"
    draft.insert("a ends", cases.e("resumed", torn_bytes=7))
    run, files = ({k: v for k, v in d.members().items() if "json" in k} for d in (draft, cases.files()))
    lines = [json.loads(line) for name in run if name.startswith("logs/") for line in run[name].splitlines()]
    envelope, inventory = json.loads(run["seal.json"]), json.loads(files["inventory.json"])
    state = {"path": "out.txt", "digest": forge.sha(b""), "size": 0}
    return {
        "receipts/plan": json.loads(run["plan.json"]),
        "receipts/line": lines[2],
        **{f"receipts/entry.{line['entry']['kind'][:-2]}": line["entry"] for line in reversed(lines)},
        "receipts/receipt": json.loads(run["receipt.json"]),
        "receipts/invocation": {
            "kind": "ledger.invocation/1",
            "arguments": ["make"],
            "environment": {"CC": None},
        },
        "receipts/snapshot": {"kind": "ledger.snapshot/1", "inputs": [], "outputs": [state], "git": None},
        "manifests/envelope": envelope,
        "manifests/seal": _payload(run["seal.json"]),
        "manifests/inventory": inventory,
        "manifests/folder-manifest": {
            "kind": "ledger.folder-manifest/1",
            "inventory": inventory,
            "seal": json.loads(files["seal.json"]),
        },
        "manifests/release": _payload(cases.release().members()["release.json"]),
        "manifests/proof": _proof(draft),
    }


def _payload(envelope):
    return json.loads(base64.b64decode(json.loads(envelope)["payload"]))


def _proof(draft):
    import tempfile
    from pathlib import Path

    import ledger

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "run.gcbundle").write_bytes(draft.bundle())
        ledger.prove(Path(folder, "run.gcbundle"), Path(folder, "proof.json"), task="a")
        return json.loads(Path(folder, "proof.json").read_bytes())


def files():
    """Every file of receipts/ and manifests/. An example has its canonical bytes."""
    found = {f"{name}.example.json": forge.canonical(example) for name, example in examples().items()}
    for name, record_type in TYPES.items():
        found[f"{name}.schema.json"] = (
            json.dumps(schema(record_type), indent=2, sort_keys=True) + "\n"
        ).encode()
    return found
