"""When an attempt owes no account of its work."""

from collections.abc import Iterable
from fractions import Fraction

from ledger.protocols.analysis.measures import is_solved
from ledger.receipts.entries import Failure
from ledger.receipts.plan import Plan
from ledger.receipts.recorded import Event


def failed_for_nothing(plan: Plan, events: Iterable[Event], reward: Fraction | None) -> bool:
    """The agent failed, and gains nothing by it. Where lower is better, 0 may be the best reward there is."""
    if not any(isinstance(event.entry, Failure) for event in events):
        return False
    return reward is None or (reward == 0 and plan.scoring.better == "higher" and not is_solved(plan, reward))
