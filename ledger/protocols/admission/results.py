"""What a submitter claims, and what admission derives."""

from typing import Literal

from msgspec.structs import force_setattr

from ledger.core.decimals import NumberField, to_decimal
from ledger.core.facts import ScoreBasis
from ledger.core.records import Count, Label, Name, Positive, Record, Sha256, Text, check_fields
from ledger.protocols.analysis.measures import Measures
from ledger.receipts.entries import Currency, RunId
from ledger.receipts.receipt import Totals

Contamination = Literal["unknown", "declared-contaminated", "declared-uncontaminated"]
Standing = Literal["ranked", "unranked", "invalid"]
RankBy = Literal["solve-rate", "score"]


class Claim(Record, frozen=True, kw_only=True):
    """What a submitter says of a run. What is left out is taken from its plan, or from the policy."""

    system: Name | None = None
    model: Name | None = None
    revision: Name | None = None
    suite: Label | None = None
    track: Label | None = None
    scaffold: Name | None = None
    contamination: Contamination = "unknown"
    hardware_class: Label | None = None
    hardware: Text | None = None
    """In the submitter's own words. It is shown, and never ranks."""
    cost: NumberField | None = None
    currency: Currency | None = None

    def __post_init__(self) -> None:
        if self.cost is not None:
            force_setattr(self, "cost", to_decimal(self.cost, "the cost"))
            force_setattr(self, "currency", self.currency or "USD")
        check_fields(self)


class AttemptPolicy(Record, frozen=True, kw_only=True):
    trials: Positive
    max_attempts: Positive
    selection: Literal["first", "last", "best"] | None = None
    """Set where valid attempts may be retried."""
    max_seconds: str | None = None
    max_tokens: Positive | None = None


class Cohort(Record, frozen=True, kw_only=True):
    """Results are ranked or compared only where all of this is equal.

    Without `suite`, the submitter chose the tasks and the rule. `scoring` is the identity of the rule.
    """

    suite: Label | None = None
    task_set: Sha256
    scoring: Sha256
    rank_by: RankBy
    better: Literal["higher", "lower"]
    """Of rewards."""
    score_better: Literal["higher", "lower"] = "higher"
    """A rate of passes is better the higher it is, whichever way the rewards point."""
    primary_condition: Name | None = None
    verifier: Name | None = None
    rescorer: Label | None = None
    attempts: AttemptPolicy
    track: Label | None = None
    scaffold: Name | None = None
    profile: Name | None = None
    epoch: Name | None = None
    context_mode: Name | None = None
    tool_mode: Name | None = None
    hardware_class: Label | None = None
    contamination: Contamination = "unknown"


class Reason(Record, frozen=True):
    code: Name
    where: str


class Rescored(Record, frozen=True):
    """How many rollouts the operator's rescorer judged, and in how many it found another reward."""

    rescorer: Label
    rollouts: Count
    disagreed: Count = 0


class Result(Record, frozen=True, kw_only=True, tag_field="kind", tag="ledger.result/1"):
    """All that a leaderboard shows of a run. It follows from the submission, the bundle and the policy."""

    policy: Sha256
    submission: Sha256
    submitter: Label
    bundle: Sha256
    """The bundle's identity."""
    file: Sha256
    """The digest of the bundle's file, by which a registry keeps it."""
    run_ids: tuple[RunId, ...]
    plan: Sha256
    predeclared: bool
    ticket: Sha256 | None = None
    claim: Claim
    """With `system` and `track` filled in."""
    cohort: Cohort
    standing: Standing
    reasons: tuple[Reason, ...] = ()
    score: str | None
    score_rule: str
    score_basis: ScoreBasis
    rescored: Rescored | None = None
    totals: Totals
    measures: Measures
