"""The receipt: a run's totals and score. Sealing writes it, and verifying derives it again."""

from collections import Counter
from fractions import Fraction

import msgspec

from ledger.core.decimals import exact, format_ratio
from ledger.core.records import Count, Name, Positive, Record, Sha256
from ledger.receipts.attempt_state import MICROSECONDS
from ledger.receipts.outcome import CellStatus, Outcome, select, status_of
from ledger.receipts.plan import as_task
from ledger.receipts.scoring import score_tasks, weighted_mean

MAX_SUPERSEDED = 16


class RolloutRow(Record, frozen=True, gc=False):
    """A cell that was started. `selected` numbers its attempts from 1."""

    task: Name
    trial: Count
    status: CellStatus
    attempts: Positive
    selected: Positive | None = None
    reward: str | None = None


class Totals(Record, frozen=True, kw_only=True):
    """planned = measured + ungraded + invalid + aborted + missing. What was not measured is left out."""

    planned: Count
    rollouts: Count
    measured: Count
    ungraded: Count
    invalid: Count
    aborted: Count
    missing: Count
    attempts: Count
    retries: Count
    events: Count
    model_calls: Count
    tool_calls: Count
    paired_calls: Count
    unpermitted_calls: Count | None = None
    """Counted only if the plan puts tools under lease."""
    artifacts: Count
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cost: dict[str, str] = msgspec.field(default_factory=dict)
    wall_seconds: str | None = None
    """The sum over all attempts."""


class Receipt(Record, frozen=True, kw_only=True, tag_field="kind", tag="ledger.receipt/1"):
    plan: Sha256
    score: str | None
    group_scores: dict[str, str | None] = msgspec.field(default_factory=dict)
    superseded_scores: tuple[str | None, ...] = ()
    """The score by each attempt's first verdict, then by its second, and so on, short of the last."""
    totals: Totals
    rollouts: tuple[RolloutRow, ...]


class Score(msgspec.Struct, frozen=True):
    value: Fraction | None
    groups: dict[str, Fraction | None]


def score_of(outcome: Outcome, regrades: int | None = None) -> Score:
    plan, scoring = outcome.plan, outcome.plan.scoring
    rewards: dict[str, list[Fraction]] = {}
    for cell, attempts in outcome.rollouts.items():
        selected = select(plan, attempts, regrades)
        if selected is not None and (reward := selected.reward(regrades)) is not None:
            rewards.setdefault(cell.task, []).append(reward)
    by_group: dict[str, list[list[Fraction]]] = {}
    for task in map(as_task, plan.tasks):
        by_group.setdefault((scoring.groups and task.group) or "", []).append(rewards.get(task.id, []))
    scores = {group: score_tasks(scoring, plan.trials, tasks) for group, tasks in by_group.items()}
    if not scoring.groups:
        return Score(scores[""], {})
    weights = {group: exact(weight) for group, weight in scoring.groups.items() if exact(weight)}
    known = [(weight, value) for group, weight in weights.items() if (value := scores[group]) is not None]
    return Score(weighted_mean(known) if len(known) == len(weights) else None, scores)


def receipt_of(outcome: Outcome) -> Receipt:
    rows = []
    for cell, attempts in outcome.rollouts.items():
        selected = select(outcome.plan, attempts)
        number, reward = (selected.record.number, selected.reward()) if selected else (None, None)
        rows.append(RolloutRow(*cell, status_of(attempts, selected), len(attempts), number, _text(reward)))
    score = score_of(outcome)
    regrades = max((len(attempt.verdicts) - 1 for attempt in outcome.attempts()), default=0)
    return Receipt(
        plan=outcome.plan.digest,
        score=_text(score.value),
        group_scores={group: _text(value) for group, value in score.groups.items()},
        superseded_scores=tuple(
            _text(score_of(outcome, earlier).value) for earlier in range(min(regrades, MAX_SUPERSEDED))
        ),
        totals=_totals(outcome, rows),
        rollouts=tuple(rows),
    )


def _totals(outcome: Outcome, rows: list[RolloutRow]) -> Totals:
    tally = outcome.tally
    planned = len(outcome.plan.tasks) * outcome.plan.trials
    statuses = Counter(row.status for row in rows)
    attempts = sum(row.attempts for row in rows)
    spans = [span for attempt in outcome.attempts() if (span := attempt.record.microseconds) is not None]
    return Totals(
        planned=planned,
        rollouts=len(rows),
        measured=statuses["measured"],
        ungraded=statuses["ungraded"],
        invalid=statuses["invalid"],
        aborted=statuses["aborted"],
        missing=planned - len(rows),
        attempts=attempts,
        retries=attempts - len(rows),
        events=tally.events,
        model_calls=tally.model_calls,
        tool_calls=tally.tool_calls,
        paired_calls=tally.paired_calls,
        unpermitted_calls=sum(tally.unpermitted.values()) if outcome.plan.leased else None,
        artifacts=tally.artifacts,
        input_tokens=tally.input_tokens,
        output_tokens=tally.output_tokens,
        cost={currency: format_ratio(Fraction(amount)) for currency, amount in tally.cost.items()},
        wall_seconds=format_ratio(Fraction(sum(spans), MICROSECONDS)) if spans else None,
    )


def _text(value: Fraction | None) -> str | None:
    return None if value is None else format_ratio(value)
