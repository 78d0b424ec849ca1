"""When an attempt owes no account of its work."""

from ledger.protocols.analysis.measures import is_solved
from ledger.receipts.entries import Failure
from ledger.receipts.plan import Plan
from ledger.receipts.recorded import RecordedAttempt


def failed_for_nothing(plan: Plan, attempt: RecordedAttempt) -> bool:
    """The agent failed, and gains nothing by it. Where lower is better, 0 may be the best reward there is."""
    if not any(isinstance(event.entry, Failure) for event in attempt.events()):
        return False
    reward = attempt.reward
    return reward is None or (reward == 0 and plan.scoring.better == "higher" and not is_solved(plan, reward))
