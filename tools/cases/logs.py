"""Faults in logs, bodies and attempts."""

from tools.cases.changes import at, both, case, edit, insert, planned, remove, swap, system
from tools.cases.drafts import LOG, OTHER, e, retry_a, run
from tools.forge import RUN_ID


def blob_of(members):
    return next(name for name in members if name.startswith("blobs/"))


# Logs and bodies
case(
    "root-of-another-log", run, at("seal", lambda seal: seal["run"]["logs"][1].update(root=OTHER)), "log-root"
)
case("size-of-another-log", run, at("seal", lambda seal: seal["run"]["logs"][1].update(size=14)), "log-root")
case(
    "bytes-after-log",
    run,
    at("members", lambda members: members | {LOG: members[LOG] + b"{"}),
    "log-line-invalid",
)
case("unknown-kind", run, edit("question", kind="thought/1"), "log-line-invalid")
case("reward-not-decimal", run, edit("verdict", reward="1.0"), "log-line-invalid")
case("body-without-entry", run, swap(LOG, b'"trial":0}}', b'"trial":0},"text":"x"}'), "log-line-invalid")
case("duplicate-key", run, swap(LOG, b'"text":"ls"', b'"text":"rm","text":"ls"'), "record-not-canonical")
case("spaces-in-entry", run, swap(LOG, b'"role":"user"', b'"role": "user"'), "record-not-canonical")
case("body-changed", run, swap(LOG, b"README.md", b"README.py"), "body-changed")
case("blob-changed", run, at("members", lambda m: m | {blob_of(m): b"+ fixeD\n"}), "body-changed")
case("body-dropped", run, edit("result", withheld=True), "body-missing")
case("blob-dropped", run, at("members", lambda members: members.pop(blob_of(members))), "body-missing")
case("position-skipped", run, edit("close", seq=15), "log-order")
case("time-runs-back", run, edit("close", time=1), "log-order")
case("time-left-out", run, edit("close", time=None), "log-order")
case("no-opening", run, remove("grading"), "log-order")
case("entry-after-close", run, insert("close", e("closed")), "log-order")
case("closed-during-attempt", run, remove("b2 ends"), "log-order")
case("attempt-outlives-crash", run, insert("question", e("resumed")), "log-order")
hide_abort = at("seal", lambda seal: seal["run"]["logs"][1].pop("aborted"))
case("open-log-unmarked", run, both(remove("close"), hide_abort), "log-unclosed")
case("log-of-another-plan", run, edit("open", plan=OTHER), "plan-mismatch")
case("log-of-another-shard", run, edit("open", shard=1), "log-misnamed")
second_shard = {"shard-1": [e("shard", run_id="4" * 32, shard=1), e("closed")]}
case("shard-unplanned", run, lambda draft: draft.logs.update(second_shard), "shard-unplanned")
same_id = {"shard-1": [e("shard", run_id=RUN_ID, shard=1), e("closed")]}
two_shards = planned(tasks=["a", "c", "b"], shards=2)
case("shard-repeated", run, both(two_shards, lambda draft: draft.logs.update(same_id)), "shard-repeated")

# Attempts
case("task-unplanned", run, edit("a", task="c"), "cell-unplanned")
case("trial-unplanned", run, edit("a", trial=1), "cell-unplanned")
case("cell-of-another-shard", run, planned(shards=2), "cell-unplanned")
case("parent-hidden", run, edit("b2", parent=None), "lineage-broken")
case("parent-of-another-cell", run, edit("b2", parent="a"), "lineage-broken")
case("attempts-side-by-side", run, insert("b1", e("attempt", task="b", trial=0)), "lineage-broken")
case("valid-attempt-retried", run, lambda draft: retry_a(draft, "1"), "retry-forbidden")
case("too-many-attempts", run, lambda draft: draft.plan.pop("max_attempts"), "attempt-limit")
case("event-after-end", run, insert("a ends", e("message", attempt="a", role="user")), "attempt-not-open")
case("result-for-no-call", run, edit("result", call="question"), "call-unpaired")
case("result-twice", run, insert("result", e("tool-result", attempt="a", call="call")), "call-unpaired")
case("result-dropped", run, remove("result"), "call-unpaired")
case(
    "artifact-twice",
    run,
    insert("patch", e("artifact", attempt="a", name="patch.diff", blob=b"")),
    "artifact-invalid",
)
case("artifact-escapes", run, edit("patch", name="../patch.diff"), "artifact-invalid")
case("attempt-digest-wrong", run, edit("a ends", digest=OTHER), "attempt-digest")
case("graded-then-called-invalid", run, edit("a ends", status="invalid"), "status-mismatch")
case(
    "graded-then-invalidated",
    run,
    insert("verdict", e("invalidation", attempt="a", cause="x")),
    "status-mismatch",
)
case("outage-called-valid", run, edit("b1 ends", status="valid"), "status-mismatch")
case("fallback-called-valid", run, system(served_models=["m-large"]), "status-mismatch")
case(
    "hidden-retry-called-valid", run, both(system(max_retries=0), edit("model", retries=1)), "status-mismatch"
)
case("crash-called-valid", run, insert("b2", e("resumed")), "status-mismatch")
case("tokens-over-limit", run, planned(max_tokens=99), "limit-unremarked")
case("time-over-limit", run, planned(max_seconds="0.005"), "limit-unremarked")
case(
    "commitment-malformed", run, edit("result", body={"commitment": "sha256:" + "Z" * 64}), "log-line-invalid"
)
case("artifact-in-line", run, edit("patch", blob=None, text="+ fixed"), "artifact-invalid")
case("exit-after-verdict", run, insert("verdict", e("exit", attempt="a", status=1)), "log-order")
