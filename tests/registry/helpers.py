import os

import ledger
from ledger.core import records
from ledger.core.digests import identity
from ledger.protocols.admission import layout
from ledger.registry.appending import Head
from ledger.registry.folder_store import FolderStore
from tests.native.helpers import plan

ANSWERS = ledger.ExactMatch({"a": "yes", "b": "yes"})


def bundle(rewards=(1, 0), *, who="me", ticket=None, answer=None, **fields):
    """A sealed run of the tasks a and b. A reward of None is never started."""
    name = os.urandom(4).hex()
    with ledger.Run.create(name, plan(**fields), ticket=ticket) as run:
        for cell, reward in zip(run.pending(), rewards, strict=False):
            if reward is not None:
                with run.attempt(cell) as attempt:
                    attempt.message("user", "Answer.")
                    attempt.artifact("answer", answer or (b"yes\n" if reward else b"no"))
                    attempt.reward(reward, verifier="tests")
    return ledger.seal(name, f"{name}.gcbundle", key=f"{who}.key", scan=False).path


def submit(path, who="me", to="board", **claim):
    return ledger.submit(path, os.urandom(4).hex(), to=to, key=f"{who}.key", claim=ledger.Claim(**claim)).path


def admit(path, who="me", rescorers=None, **claim):
    (decision,) = ledger.Registry("board").admit(
        submit(path, who, **claim), key="operator.key", rescorers=rescorers
    )
    return decision


def ticket(who="me", label=None, **fields):
    sent = ledger.register(plan(**fields), "asked", to="board", key=f"{who}.key", label=label)
    assert ledger.Registry("board").admit(sent.path, key="operator.key")[0].action == "registered"
    return sent.proof


def suite(name="main", **options):
    fixed = ledger.Suite(tasks=["a", "b"], **options)
    ledger.Registry("board").add_suite(name, fixed, key="operator.key")


def reasons(decision):
    return decision.result.standing, [(reason.code, reason.where) for reason in decision.result.reasons]


def audit(folder="board", **options):
    return ledger.verify(folder, trust="operator.pub", **options)


def append(entry, *objects, files=None, key="operator.key"):
    """What an operator who ignores the rules can do: the entry is logged and signed, whatever it says."""
    store = FolderStore(ledger.Registry("board").path)
    kept = {layout.object_path(identity(data)): data for data in objects} | (files or {})
    with store.writing():
        head = Head(store, {})
        head.history.apply = lambda position, entry: None
        head.append(entry, kept, [ledger.PrivateKey.load(key)])


def digest_of(record):
    return identity(records.encode(record))
