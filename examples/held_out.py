"""One held-out epoch, from its commitment through a ranked result to its disclosure."""

import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import ledger

OWNER, OPERATOR = ("--vault", "vault", "--key", "owner.key"), ("--key", "operator.key")


def command(*arguments):
    print("\n$ ledger", *arguments, flush=True)
    subprocess.run([sys.executable, "-m", "ledger", *arguments], check=True)


def commit(epoch, offset):
    """Sums in three classes, by four authors."""
    cases = (
        {"id": f"{epoch}-{n}", "class": f"kind-{n % 3}", "family": f"author-{n % 4}", "terms": [n, offset]}
        for n in range(48)
    )
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    terms = ("--policy", "terms.toml", "--custodian", "the owner")
    command("epoch", "commit", "bench", "cases.jsonl", "--id", epoch, *terms, *OWNER)


def run_agent():
    """The owner's harness has the cases. What it submits has none of their text."""
    system = ledger.System("adder", model="adder", revision="2025-06-01")
    plan = ledger.epoch_plan("bench", system=system, trust="owner.pub", verifier="sums")
    cases = ledger.Custody("bench", "vault").payloads()
    with ledger.Run.create("run", plan) as run:
        for cell in run.pending():
            a, b = json.loads(cases[cell.task])["terms"]
            with run.attempt(cell) as attempt:
                attempt.message("user", f"What is {a} + {b}?")
                attempt.message("assistant", str(answer := a + b if a % 6 else a))
                attempt.reward(answer == a + b)
    ledger.seal("run", "run.gcbundle", key="team.key")
    ledger.release("run.gcbundle", "public.gcbundle", key="team.key", reviewer="team", withhold_bodies=True)


with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for name in ("owner", "operator", "team"):
        ledger.keygen(name)
    Path("terms.toml").write_text("disclosure_delay_days = 0  # So that this need not wait 30 days.\n")
    commit("spring", 100)
    Path("seen.json").write_bytes(Path("bench/epochs.json").read_bytes())

    command("registry", "init", "board", "--submitter", "team=team.pub", *OPERATOR)
    command("epoch", "plan", "bench", "--system", "any", "--verifier", "sums", "-o", "suite.json")
    command("registry", "add-suite", "board", "suite.json", *OPERATOR)
    command("registry", "follow-epochs", "board", "bench", "--trust", "owner.pub", *OPERATOR)

    run_agent()
    Path("training.toml").write_text(
        'by = "team"\nnot_trained_on = true\ncutoff_at = 2025-01-01\nreleased_at = 2025-06-01\n'
    )
    claim = ("--attestation", "training.toml", "--key", "team.key")
    command("submit", "public.gcbundle", "--to", "board", "-o", "outbox", *claim)
    command("registry", "admit", "board", "outbox", *OPERATOR)

    commit("summer", 200)
    command("epoch", "disclose", "bench", "spring", *OWNER)
    command("registry", "follow-epochs", "board", "bench", "--trust", "owner.pub", *OPERATOR)
    command("verify", "bench", "--trust", "owner.pub", "--since", "seen.json", "--strict")
    command("verify", "public.gcbundle", "--trust", "team.pub", "--with", "bench")
    command("verify", "board", "--trust", "operator.pub")
