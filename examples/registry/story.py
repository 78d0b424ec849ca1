"""Three submitters, one of whom cheats; one registry; one published site; one outside auditor.

`python story.py [FOLDER]` leaves the files in FOLDER, if one is given.
"""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import ledger

RESCORER = f"--rescorer=sums={Path(__file__).resolve().with_name('rescorer.py')}:judge"
OPERATOR = ("--key", "operator.key")
TASKS = [f"{a}+{a * 7 % 31}" for a in range(1, 21)]


def command(*arguments, status=0):
    print("\n$ ledger", *arguments, flush=True)
    if subprocess.run([sys.executable, "-m", "ledger", *arguments], check=False).returncode != status:
        sys.exit(f"that should have ended with status {status}")


def admit(outbox, status=0):
    command("registry", "admit", "board", outbox, *OPERATOR, RESCORER, status=status)


def plan_for(system, **changes):
    fields = {"tasks": TASKS, "max_seconds": 60, "verifier": "sums"} | changes
    return ledger.Plan(name="sums", system=system, **fields)


def ticket_for(team, plan, label):
    sent = ledger.register(plan, f"{label}-registration", to="board", key=f"{team}.key", label=label)
    ledger.Registry("board").admit(sent.path, key="operator.key")
    return sent.proof


def run(team, label, right, claimed=None, registered=True, **changes):
    """Answer the first `right` tasks correctly, claim `claimed` of them, and submit to the outbox `label`."""
    plan = plan_for(f"{team}-agent@1", **changes)
    with ledger.Run.create(
        f"runs/{label}", plan, ticket=ticket_for(team, plan, label) if registered else None
    ) as log:
        for number, task in enumerate(plan.tasks):
            with log.attempt(task) as attempt:
                attempt.message("user", f"What is {task}?")
                attempt.artifact("answer", b"%d" % (sum(map(int, task.split("+"))) + (number >= right)))
                attempt.reward(number < (right if claimed is None else claimed))
    ledger.seal(f"runs/{label}", f"{label}.gcbundle", key=f"{team}.key")
    return submit(team, f"{label}.gcbundle", label)


def submit(team, bundle, outbox):
    ledger.submit(bundle, outbox, to="board", key=f"{team}.key", claim=ledger.Claim(suite="sums"))
    return outbox


def tell():
    print("# The operator starts a registry, with one suite that needs a ticket and is rescored.")
    for name in ("operator", "north", "east", "south"):
        ledger.keygen(name)
    submitters = [f"--submitter={team}={team}.pub" for team in ("north", "east", "south")]
    command("registry", "init", "board", *OPERATOR, *submitters)
    plan_for("any").save("plan.json")
    command("registry", "add-suite", "board", "plan.json", "--rescorer=sums", "--require=ticket", *OPERATOR)

    print("\n# North and East play fair.")
    command("registry", "check", "board", run("north", "north", right=18), RESCORER)
    admit("north")
    shutil.copytree("board", "backup")
    admit(run("east", "east", right=7))

    print("\n# South skips registration; doubles the timeout; drops the hard tasks; takes North's run; lies.")
    admit(run("south", "unregistered", right=20, registered=False), status=1)
    admit(run("south", "patient", right=15, max_seconds=120), status=1)
    admit(run("south", "choosy", right=10, tasks=TASKS[:10]), status=1)
    ledger.seal("runs/north", "taken.gcbundle", key="south.key")
    admit(submit("south", "taken.gcbundle", "taken"), status=1)
    admit(run("south", "boastful", right=9, claimed=20))
    ticket_for("south", plan_for("south-agent@1"), "never-submitted")

    print("\n# The operator publishes. An auditor checks it all, with a proof that East kept.")
    command("registry", "publish", "board", "-o", "site", RESCORER)
    since = f"--since={next(Path('east').glob('*.tlog-proof'))}"
    command("verify", "site", "--trust=operator.pub", since, RESCORER, "--strict")

    print("\n# Had the operator quietly gone back to before East's result, that proof would show it.")
    command("verify", "backup", "--trust=operator.pub", since, status=1)


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
    folder.mkdir(exist_ok=True)
    with contextlib.chdir(folder):
        tell()
