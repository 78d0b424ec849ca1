"""When an attempt owes no account of its work."""

from collections.abc import Iterable
from fractions import Fraction

from ledger.protocols.analysis.measures import may_reward_failure
from ledger.receipts.entries import Failure
from ledger.receipts.plan import Plan
from ledger.receipts.recorded import Event


def failed_outright(plan: Plan, events: Iterable[Event], reward: Fraction | None) -> bool:
    has_failed = any(isinstance(event.entry, Failure) for event in events)
    return has_failed and (reward is None or may_reward_failure(plan, reward))


def failed_for_nothing(plan: Plan, events: Iterable[Event], reward: Fraction | None) -> bool:
    """The agent failed, and gains nothing by it. Where lower is better, no reward is known to be nothing."""
    return failed_outright(plan, events, reward) and (reward is None or plan.scoring.better == "higher")
