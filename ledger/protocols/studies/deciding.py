"""The last stage of a study: its rule, applied to its cells."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

from msgspec.structs import replace

from ledger.core.decimals import exact
from ledger.core.findings import some
from ledger.core.records import Count, Label, Name, Record, Sha256
from ledger.protocols.studies import baseline, costs, promotion
from ledger.protocols.studies import study as s
from ledger.protocols.studies.reporting import StudyReport, as_text
from ledger.protocols.studies.results import Results, observations
from ledger.protocols.studies.table import Observation

UNCLASSED = "unclassed"


class _Conclusion(Record, frozen=True, kw_only=True, tag_field="type"):
    pass


class GateConclusion(_Conclusion, frozen=True, kw_only=True, tag="reality-gate"):
    passed: bool

    def __str__(self) -> str:
        return "the reality gate is " + ("passed" if self.passed else "not passed")


class Passes(Record, frozen=True, kw_only=True):
    """Of `tasks`, how many trial 0 solved, and how many any of the first `k` trials did."""

    arm: Label
    tasks: Count
    at_one: Count
    k: Count
    at_k: Count


class Teacher(Record, frozen=True, kw_only=True):
    task_class: Label
    arm: Label
    task: Name
    trial: Count
    reward: str | None
    bundle: Sha256 | None


class BaselineConclusion(_Conclusion, frozen=True, kw_only=True, tag="baseline"):
    passes: tuple[Passes, ...]
    teachers: tuple[Teacher, ...]

    def __str__(self) -> str:
        return "; ".join(f"{p.arm}: pass@1 {p.at_one}, pass@{p.k} {p.at_k} of {p.tasks}" for p in self.passes)


class OfflineConclusion(_Conclusion, frozen=True, kw_only=True, tag="offline-benchmark"):
    gated: Count

    def __str__(self) -> str:
        return f"complete: {self.gated:,} of {self.gated:,} gated; it names no winner"


class Comparison(Record, frozen=True, kw_only=True):
    """An arm against the baseline. If it is INVALID, every statistic is null."""

    arm: Label
    verdict: promotion.Verdict
    reasons: tuple[str, ...]
    families: Count | None
    baseline_mean: str | None
    mean: str | None
    improvement: str | None
    lower_bound: str | None


class PromotionConclusion(_Conclusion, frozen=True, kw_only=True, tag="promotion"):
    candidate: Comparison
    controls: tuple[Comparison, ...]

    def __str__(self) -> str:
        own = self.candidate
        figures = f": improvement {own.improvement}, at least {own.lower_bound}" if own.improvement else ""
        return f"{own.verdict} {own.arm}{figures}" + (f" ({some(own.reasons)})" if own.reasons else "")


class CostConclusion(_Conclusion, frozen=True, kw_only=True, tag="cost-advice"):
    """It only recommends. The savings are shares of the baseline's totals."""

    reason: costs.Reason
    recommended: Label | None
    token_saving: str | None
    cost_saving: str | None

    def __str__(self) -> str:
        if self.recommended is None:
            return f"no recommendation: {self.reason}"
        return (
            f"recommends {self.recommended}, saving {self.token_saving} of tokens, {self.cost_saving} of cost"
        )


Conclusion: TypeAlias = (
    GateConclusion | BaselineConclusion | OfflineConclusion | PromotionConclusion | CostConclusion
)


class StudyDecision(Record, frozen=True, kw_only=True, tag_field="kind", tag="ledger.study-decision/1"):
    report: Sha256
    post_hoc: bool
    conclusion: Conclusion


def decision_of(study: s.Study, results: Results, report: StudyReport, digest: str) -> StudyDecision:
    """`digest` is the identity of `report`."""
    rule, rows = study.rule, observations(study, results.cells)
    conclusion: Conclusion
    if isinstance(rule, s.RealityGate):
        measured = [row for row in rows if row.outcome not in ("missing", "invalid")]
        real = baseline.passes_reality_gate(measured, (task.id for task in study.design.tasks))
        conclusion = GateConclusion(passed=real and report.within_budget)
    elif isinstance(rule, s.Baseline):
        conclusion = _baseline(study, rule, rows, results)
    elif isinstance(rule, s.OfflineBenchmark):
        conclusion = OfflineConclusion(gated=len(rows))
    elif isinstance(rule, s.Promotion):
        conclusion = _promotion(study, rule, rows, report)
    else:
        conclusion = _advice(study, rule, rows, results, report)
    return StudyDecision(report=digest, post_hoc=report.post_hoc, conclusion=conclusion)


def _baseline(study: s.Study, rule: s.Baseline, rows: Sequence[Observation], results: Results) -> Conclusion:
    counts = {
        arm: baseline.pass_counts([r for r in rows if r.place.arm == arm], rule.k)
        for arm in study.design.arms
    }
    classes = {task.id: task.group or UNCLASSED for task in study.design.tasks}
    sources = {row.place: row.source for row in results.cells}
    found = baseline.teachers(rows, classes, lower_is_better=study.scoring.better == "lower")
    return BaselineConclusion(
        passes=tuple(
            Passes(arm=arm, tasks=c.tasks, at_one=c.at_one, k=c.k, at_k=c.at_k) for arm, c in counts.items()
        ),
        teachers=tuple(
            Teacher(
                task_class=name, **row.place._asdict(), reward=as_text(row.reward), bundle=sources[row.place]
            )
            for name, own in found.items()
            for row in own
        ),
    )


def _promotion(
    study: s.Study, rule: s.Promotion, rows: Sequence[Observation], report: StudyReport
) -> Conclusion:
    criteria = promotion.Criteria(
        min_tasks=rule.min_tasks,
        min_families=rule.min_families,
        min_candidate_mean=None if rule.min_candidate_mean is None else exact(rule.min_candidate_mean),
        min_improvement=exact(rule.min_improvement),
        confidence=exact(rule.confidence),
        samples=rule.samples,
        vetoes=rule.vetoes,
    )
    first, *others = study.design.arms
    if study.gates:  # A reward counts only where its gates held.
        rows = [
            replace(r, reward=min(r.reward, Fraction())) if _is_gated_off(study, r) and r.reward else r
            for r in rows
        ]

    def compared(arm: str) -> Comparison:
        design, pair = (
            replace(study.design, arms=[first, arm]),
            [r for r in rows if r.place.arm in (first, arm)],
        )
        judged = promotion.judge(
            design, pair, criteria, promotion.EXACT, over_budget=not report.within_budget
        )
        paired = judged.paired
        return Comparison(
            arm=arm,
            verdict=judged.verdict,
            reasons=tuple(":".join(filter(None, ground)) for ground in judged.grounds),
            families=paired.families if paired else None,
            baseline_mean=as_text(paired.baseline) if paired else None,
            mean=as_text(paired.candidate) if paired else None,
            improvement=as_text(paired.improvement) if paired else None,
            lower_bound=as_text(paired.lower_bound) if paired else None,
        )

    candidate, *controls = map(compared, others)
    # A control should not gain. If one does, or was not measured, the gain may not be the candidate's.
    if candidate.verdict == "KEEP" and (moved := [c.arm for c in controls if c.verdict != "REJECT"]):
        nulls = dict.fromkeys(("families", "baseline_mean", "mean", "improvement", "lower_bound"))
        candidate = replace(
            candidate, verdict="INVALID", reasons=tuple(f"control:{arm}" for arm in moved), **nulls
        )
    return PromotionConclusion(candidate=candidate, controls=tuple(controls))


def _is_gated_off(study: s.Study, row: Observation) -> bool:
    return not all(row.checks.get(gate) for gate in study.gates)


def _advice(
    study: s.Study, rule: s.CostAdvice, rows: Sequence[Observation], results: Results, report: StudyReport
) -> Conclusion:
    countings = {(arm.tokenizer, arm.accounting) for arm in study.arms}
    advice = costs.advise(
        study.design,
        rows,
        tokens_comparable=len(countings) == 1 and None not in next(iter(countings)),
        costs_comparable=len({row.currency for row in results.cells} - {None}) <= 1,
        min_tasks=rule.min_tasks,
    )
    if advice.arm is not None and not report.within_budget:
        advice = costs.Advice("hard-stop")
    return CostConclusion(
        reason=advice.reason,
        recommended=advice.arm,
        token_saving=as_text(advice.token_saving),
        cost_saving=as_text(advice.cost_saving),
    )
