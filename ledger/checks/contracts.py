"""The work of an attempt against the contract that the plan binds (SPEC.md, "Contracts")."""

from collections.abc import Iterator
from typing import cast

from ledger.core.findings import Finding, failed
from ledger.protocols.contracts import records as r
from ledger.protocols.contracts.account import Account
from ledger.protocols.contracts.assertions import Matcher
from ledger.receipts.entries import Artifact, ToolCall
from ledger.receipts.plan import Cell, Plan, name_of
from ledger.receipts.recorded import Event, RecordedAttempt
from ledger.receipts.stated import is_named, record_in, withheld


def check_work(
    attempt: RecordedAttempt, plan: Plan, matcher: Matcher, statuses: list[str]
) -> Iterator[Finding]:
    """An attempt that is not valid needs no receipt, and is still held to what it may do."""
    events, where = attempt.events(), f"{Cell(attempt.task, attempt.trial)}, attempt {attempt.number}"
    told = [event for event in events if is_named(event, r.EVENT) or isinstance(event.entry, ToolCall)]
    if not told and attempt.status != "valid":
        return
    if absent := withheld((event for event in told if is_named(event, r.EVENT)), "the work's contract"):
        yield absent
        return
    first = _step(told[0]) if told and is_named(told[0], r.EVENT) else None
    if not isinstance(first, r.Begun) or first.contract.digest != plan.contract:
        yield failed("contract-other", where, "its work does not begin with the contract that the plan binds")
        return
    account = Account(first.contract, name_of(plan.system))
    for event in told[1:]:
        if isinstance(event.entry, ToolCall):
            yield from account.act(event.entry.tool, event.where)
        else:
            yield from account.take(_step(event), event.where)
    if attempt.status != "valid" or (account.finished is None and attempt.cause and not attempt.reward):
        return  # The doer crashed or ran out of time, and claims nothing.
    artifacts = {event.entry.name: event for event in events if isinstance(event.entry, Artifact)}
    tested = [
        artifacts[test.artifact] for test in first.contract.tests.values() if test.artifact in artifacts
    ]
    yield from account.check_outputs(set(artifacts), where)
    if absent := withheld(tested, "running the acceptance tests again"):
        yield absent
        yield from account.close(where, None, matcher)
        return
    findings = list(
        account.close(where, lambda n: artifacts[n]._content() if n in artifacts else None, matcher)
    )
    yield from findings
    if account.finished and not any(finding.code == "test-out-of-time" for finding in findings):
        statuses.append(account.finished.status)


def _step(event: Event) -> r.Step:
    return record_in(event, cast(type[r.Step], r.Step))
