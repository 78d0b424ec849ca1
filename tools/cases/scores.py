"""Faults in verdicts, grades and the receipt."""

from tools.cases.changes import at, both, case, edit, insert, planned
from tools.cases.drafts import OTHER, e, grade, regrade, retry_a, run

second_verdict = e("verdict", attempt="a", verifier="tests", reward="0")
case("verdict-twice", run, insert("verdict", second_verdict), "verdict-repeated")
case(
    "verdict-by-another",
    run,
    both(planned(verifier="tests"), edit("verdict", verifier="self")),
    "verifier-unowned",
)
case("two-verifiers", run, edit("grade", verifier="lenient"), "verifier-unowned")
case("verdict-without-reward", run, edit("verdict", reward=None), "verdict-invalid")
weighed = planned(scoring={"components": [{"name": "x", "weight": 10000}]})
case("reward-instead-of-components", run, weighed, "verdict-invalid")
by_exit = edit("verdict", verifier="ledger.exit-status")
failing_command = insert("patch", e("exit", attempt="a", status=1))
case("failed-command-rewarded", run, both(by_exit, failing_command), "verdict-invalid")
case("grade-of-other-work", run, edit("grade", digest=OTHER), "grade-unbound")
case("grade-of-another-run", run, edit("grade", run_id="5" * 32), "grade-unbound")
case("grade-of-invalid-attempt", run, edit("grade", attempt="b1"), "grade-unbound")
case("graded-twice", run, lambda draft: regrade(draft, grade("b2", "1")), "verdict-repeated")
case("grade-over-verdict", run, insert("grade", grade("a", "0")), "verdict-repeated")
case(
    "regrade-without-reason", run, insert("grade", grade("a", "0", supersedes="verdict")), "verdict-repeated"
)
case(
    "superseded-verdict-dropped",
    run,
    lambda draft: regrade(draft, grade("b2", "1", supersedes=OTHER)),
    "grade-unbound",
)
hide_regrade = at("receipt", lambda receipt: receipt.pop("superseded_scores"))
raise_b = both(lambda draft: regrade(draft, grade("b2", "1", supersedes="grade")), hide_regrade)
case("earlier-score-hidden", run, raise_b, "score-mismatch")
case("score-raised", run, at("receipt", lambda receipt: receipt.update(score="1")), "score-mismatch")
score_anyway = at("receipt", lambda receipt: receipt.update(score="0.625"))
case("missing-cell-left-out", run, both(planned(tasks=["a", "b", "c"]), score_anyway), "score-mismatch")
case(
    "retry-hidden",
    run,
    at("receipt", lambda receipt: receipt["totals"].update(retries=0)),
    "receipt-mismatch",
)
case(
    "reward-raised",
    run,
    at("receipt", lambda receipt: receipt["rollouts"][1].update(reward="1")),
    "receipt-mismatch",
)
case(
    "rollouts-reordered",
    run,
    at("receipt", lambda receipt: receipt["rollouts"].reverse()),
    "receipt-mismatch",
)
case(
    "receipt-of-another-plan", run, at("receipt", lambda receipt: receipt.update(plan=OTHER)), "plan-mismatch"
)
pick_second = at("receipt", lambda receipt: receipt["rollouts"][0].update(selected=2))
retried = both(planned(retry_valid=True), lambda draft: retry_a(draft, "2"))
case("better-attempt-picked", run, both(retried, pick_second), "selection-mismatch")
case(
    "rollout-left-out",
    run,
    at("receipt", lambda receipt: receipt.update(rollouts=receipt["rollouts"][:1])),
    "receipt-mismatch",
)
invent = at("receipt", lambda receipt: receipt["rollouts"].append(receipt["rollouts"][0] | {"task": "c"}))
case("rollout-invented", run, invent, "receipt-mismatch")
