"""Bringing a registry up to date with a benchmark's epochs."""

from collections.abc import Sequence
from typing import get_args

from msgspec.structs import replace

from ledger.audit.epochs import Published
from ledger.core.clock import utc_text
from ledger.core.errors import UsageError
from ledger.core.keys import Signer
from ledger.protocols.admission.exposure import EpochState, HeldOut
from ledger.protocols.admission.history import Compromised
from ledger.protocols.admission.policy import Policy, Suite
from ledger.protocols.heldout.records import Epoch
from ledger.registry.appending import Head


def follow(head: Head, published: Published, signers: Sequence[Signer]) -> None:
    """Log each compromise, then put the state of each suite's epoch in force for what comes after."""
    policy = head.policy
    epochs = {name: published.manifest.find(suite.epoch or "") for name, suite in policy.suites.items()}
    if not any(epochs.values()):
        raise UsageError("no suite of this registry is of any of these epochs", "add one with add-suite")
    for epoch in published.manifest.epochs:
        if epoch.compromised and head.history.find("compromise", epoch.snapshot.digest) is None:
            entry = Compromised(time=utc_text(), epoch=epoch.snapshot.digest, reason=epoch.compromised.reason)
            head.append(entry, {}, signers)
    suites = {
        name: _updated(suite, own, published.tokens, policy) if (own := epochs[name]) else suite
        for name, suite in policy.suites.items()
    }
    if suites != policy.suites:
        head.change_policy(replace(policy, suites=suites), signers)


def _updated(suite: Suite, epoch: Epoch, tokens: Sequence[bytes], policy: Policy) -> Suite:
    """An older manifest takes nothing back."""
    known = suite.held_out or HeldOut(epoch.snapshot)
    state: EpochState = "disclosed" if epoch.disclosures and not epoch.compromised else epoch.status
    state = max(state, known.state, key=get_args(EpochState).index)
    return replace(
        suite, held_out=HeldOut(epoch.snapshot, state, known.timestamp or _earliest(epoch, tokens, policy))
    )


def _earliest(epoch: Epoch, tokens: Sequence[bytes], policy: Policy) -> bytes | None:
    times = {}
    for token in tokens if policy.time_roots else ():
        try:
            times[token] = HeldOut(epoch.snapshot, timestamp=token).stamped_at(policy.time_roots)
        except UsageError:
            continue  # It is another epoch's, or another authority's.
    return min(times, key=lambda token: str(times[token]), default=None)
