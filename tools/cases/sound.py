"""Evidence that must pass, and what must be said of it."""

from tools.cases.changes import at, both, case, edit, extension, insert, planned, remove, system
from tools.cases.drafts import GRADING, e, files, grade, regrade, release, released_files, run

case("run", run, both(), says="rewards-stated")
case("files", files, both())
case("release", release, both(), says="redaction-unconfirmed")
case("release-of-files", released_files, both(), says="content-withheld")
case("two-signers", run, lambda draft: draft.signers.append("second"))
case("regraded", run, lambda draft: regrade(draft, grade("a", "0", supersedes="verdict")), says="regraded")
case("ungraded", run, lambda draft: draft.logs.pop(GRADING), says="cells-ungraded")
case("cell-never-started", run, planned(tasks=["a", "b", "c"]), says="cells-missing")
case("shard-absent", run, planned(tasks=["a", "c", "b"], shards=2), says="shard-missing")
case("sealed-while-open", run, remove("close"), says="log-open")
case("resumed", run, insert("a ends", e("resumed", torn_bytes=7)), says="log-resumed")
case("call-unanswered", run, both(remove("result"), edit("a ends", unanswered=1)), says="call-unanswered")
case(
    "overrun-admitted",
    run,
    both(planned(max_tokens=99), edit("a ends", exceeded=["tokens"])),
    says="limit-exceeded",
)
case(
    "usage-unknown",
    run,
    both(planned(max_tokens=99), edit("model", input_tokens=None)),
    says="limit-unmeasured",
)
case("usage-partial", run, edit("model", input_tokens=None), says="usage-partial")
case("other-model", run, edit("model", served="m-small"), says="model-substituted")
late_retry = insert("verdict", e("model-call", attempt="a", retries=9))
case("retry-after-verdict", run, both(system(max_retries=0), late_retry), says="call-irregular")
case("extension", run, planned(ext=extension()), says="extension-unknown")
with_modes = at("inventory", lambda inventory: [file.update(mode="0600") for file in inventory["files"]])
case("strict-inventory", files, with_modes, says="modes-unchecked")
case(
    "outage-not-retried",
    run,
    both(remove("b2", "b2 ends"), lambda draft: draft.logs.pop(GRADING)),
    says="attempts-unscored",
)
case(
    "served-model-unknown",
    run,
    both(system(served_models=["m"]), edit("model", served=None)),
    says="limit-unmeasured",
)


def judged_by_exit_status(draft):
    draft.plan["verifier"] = draft.entry("verdict")["verifier"] = "ledger.exit-status"
    draft.insert("patch", e("exit", attempt="a", status=0))
    del draft.logs[GRADING]


case("judged-by-exit-status", run, judged_by_exit_status, says="exit-stated")
case(
    "release-withholding-nothing", files, lambda draft: setattr(draft, "release", {}), says="release-reviewed"
)


def without_times(draft):
    for entry in draft.logs["shard-0"]:
        entry["time"] = None


case("times-unknown", run, both(planned(max_seconds="60"), without_times), says="limit-unmeasured")
