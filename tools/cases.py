"""The conformance kit: sound evidence, and cases that differ from it in one thing."""

import base64
import gzip
import zlib

from tools.forge import RUN_ID, Draft, b64, block, canonical, key_id, seed, sha

CASES = {}
GRADING, REGRADE = "grading-" + "2" * 32, "grading-" + "3" * 32
LOG = "logs/shard-0.jsonl"
OTHER = sha(b"something else")


def e(kind, label=None, **fields):
    return {"kind": f"{kind}/1", "id": label, **fields}


def run():
    """Two tasks. The first is solved. The second is retried after an outage, and graded later as 0.25."""
    plan = {
        "kind": "ledger.plan/1",
        "name": "kit",
        "system": "agent@1",
        "tasks": ["a", "b"],
        "max_attempts": 2,
    }
    usage = {"input_tokens": 90, "output_tokens": 10, "cost": {"amount": "0.01", "currency": "USD"}}
    shard = [
        e("shard", "open", run_id=RUN_ID, shard=0),
        e("attempt", "a", task="a", trial=0),
        e("message", "question", attempt="a", role="user", text="List the files."),
        e("model-call", "model", attempt="a", requested="m", served="m", **usage),
        e("tool-call", "call", attempt="a", tool="bash", text="ls"),
        e("tool-result", "result", attempt="a", call="call", text="README.md"),
        e("artifact", "patch", attempt="a", name="patch.diff", blob=b"+ fixed\n"),
        e("verdict", "verdict", attempt="a", verifier="tests", reward="1"),
        e("attempt-end", "a ends", attempt="a", status="valid"),
        e("attempt", "b1", task="b", trial=0),
        e("invalidation", "outage", attempt="b1", cause="outage"),
        e("attempt-end", "b1 ends", attempt="b1", status="invalid", cause="outage"),
        e("attempt", "b2", task="b", trial=0, parent="b1"),
        e("attempt-end", "b2 ends", attempt="b2", status="valid"),
        e("closed", "close"),
    ]
    grading = [e("grading", "grading", run_id=GRADING[8:]), grade("b2", "0.25", "grade"), e("closed")]
    return Draft(plan | {"scoring": {}}, {"shard-0": shard, GRADING: grading})


def grade(attempt, reward, label=None, **fields):
    return e("grade", label, attempt=attempt, run_id=RUN_ID, verifier="tests", reward=reward, **fields)


def regrade(draft, *grades, reason="the checker was wrong"):
    draft.logs[REGRADE] = [e("grading", run_id=REGRADE[8:], reason=reason), *grades, e("closed")]


def retry_a(draft, reward):
    draft.insert(
        "b2 ends",
        e("attempt", "a2", task="a", trial=0, parent="a"),
        e("verdict", attempt="a2", verifier="tests", reward=reward),
        e("attempt-end", attempt="a2", status="valid"),
    )


def files():
    return Draft(
        files={"data/a.txt": b"one\ntwo\n", "data/\u00e9t\u00e9 " + "x" * 120: b"", "z.bin": b"\0\xff"}
    )


def release():
    """The run, with its tool result replaced by an edited copy and its artifact withheld."""
    draft, copy = run(), b"[REDACTED:named].md"
    draft.entry("result")["withheld"] = draft.entry("patch")["withheld"] = True
    original = sha(b"ledger.body/1\0" + seed("salt 5 tool-result/1") + b"README.md")
    draft.release = {
        "bodies": [{"log": "shard-0", "ranges": [[5, 7]], "reason": "private"}],
        "redactions": [
            {"log": "shard-0", "seq": 5, "original": original, "digest": sha(copy), "size": len(copy)}
        ],
    }
    draft.copy = f"redacted/{sha(copy)[7:]}"
    draft.alter("members", lambda members: members | {draft.copy: copy})
    return draft


def released_files():
    draft = files()
    draft.release = {"files": [{"path": "z.bin", "reason": "private"}]}
    draft.alter("members", lambda members: members.pop("files/z.bin"))
    return draft


def case(name, start, change, fails=None, *, says=None):
    """`fails` is the one code that must fail. `says` is a code that must be reported, and not fail."""

    def build():
        draft = start()
        change(draft)
        return draft

    CASES[name] = build, fails, says


def edit(label, **fields):
    return lambda draft: draft.entry(label).update(fields)


def at(stage, change):
    return lambda draft: draft.alter(stage, change)


def swap(name, old, new):
    def change(members):
        assert old in members[name]
        members[name] = members[name].replace(old, new, 1)

    return at("members", change)


def planned(**fields):
    return lambda draft: draft.plan.update(fields)


def both(*changes):
    return lambda draft: [change(draft) for change in changes]


def insert(after, *entries):
    return lambda draft: draft.insert(after, *entries)


def remove(*labels):
    return lambda draft: draft.remove(*labels)


def blob_of(members):
    return next(name for name in members if name.startswith("blobs/"))


def another_payload(signed):
    signed["payload"] = b64(base64.b64decode(signed["payload"]).replace(b'"size":15', b'"size":14', 1) + b" ")


def second_stream(data):
    stream = gzip.decompress(data)
    return block(stream, zlib.compress(stream, 9, -15) + zlib.compress(b"hidden", 9, -15))


def system(**fields):
    return planned(system={"name": "agent@1", **fields})


def extension(**fields):
    return {"org.example/thing": {"value": 1, **fields}}


# Sound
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

# The container
case("cut-off", run, at("gzip", lambda data: data[:-40]), "archive-damaged")
case(
    "flipped-bit",
    run,
    at("gzip", lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:]),
    "archive-damaged",
)
case(
    "plain-gzip", run, at("gzip", lambda data: gzip.compress(gzip.decompress(data), mtime=0)), "archive-form"
)
case("bytes-after-gzip", run, at("gzip", lambda data: data + b"hidden"), "archive-form")
case("two-streams-in-a-block", run, at("gzip", second_stream), "archive-form")
case("bytes-after-tar", run, at("tar", lambda data: data + bytes(512)), "archive-form")
case("data-in-trailer", run, at("tar", lambda data: data[:-1] + b"x"), "archive-form")
case("data-in-padding", files, at("tar", lambda data: data.replace(b"two\n\0", b"two\nx")), "archive-form")
case(
    "executable-member", run, at("tar", lambda data: data.replace(b"0000644", b"0000743", 1)), "archive-form"
)
case("member-twice", files, at("order", lambda items: [*items, (items[-1][0], b"other")]), "archive-form")
case("member-escapes", files, at("members", lambda m: m | {"files/../../x": b""}), "archive-form")

# The seal
case("payload-changed", run, at("envelope", another_payload), "signature-invalid")
bad_signature = {"keyid": "ed25519:" + "f" * 62 + "7f", "sig": b64(bytes(64))}
case(
    "second-signature-bad",
    run,
    at("envelope", lambda s: s["signatures"].append(bad_signature)),
    "signature-invalid",
)
case(
    "signature-twice",
    run,
    at("envelope", lambda s: s["signatures"].extend(s["signatures"])),
    "signature-invalid",
)
weak_signature = {"keyid": "ed25519:01" + "00" * 31, "sig": b64(b"\1" + bytes(63))}
case(
    "small-order-key",
    run,
    at("envelope", lambda s: s.update(signatures=[weak_signature])),
    "signature-invalid",
)
case("no-signature", run, at("envelope", lambda signed: signed.update(signatures=[])), "record-invalid")
case("another-signer", run, lambda draft: setattr(draft, "signers", ["stranger"]), "signer-untrusted")
case("unknown-field", run, at("seal", lambda seal: seal.update(note="x")), "record-invalid")
case(
    "critical-in-seal",
    run,
    at("seal", lambda seal: seal.update(ext=extension(critical=True))),
    "extension-critical",
)
case("critical-in-entry", run, edit("question", ext=extension(critical=True)), "extension-critical")
case("spelt-out-default", run, planned(trials=1), "record-not-canonical")
case("task-twice", run, planned(tasks=["a", "b", "a"]), "record-invalid")
case("plan-swapped", run, swap("plan.json", b"agent@1", b"agent@2"), "file-changed")
case("receipt-swapped", run, swap("receipt.json", b"0.625", b"0.925"), "file-changed")

# Files
case("file-changed", files, swap("files/data/a.txt", b"one", b"One"), "file-changed")
case("file-crlf", files, swap("files/data/a.txt", b"one\ntwo\n", b"one\r\ntwo\r\n"), "file-line-endings")
case("file-missing", files, at("members", lambda members: members.pop("files/z.bin")), "file-missing")
case("file-extra", files, at("members", lambda members: members | {"files/._x": b""}), "file-extra")
case("names-collide", files, lambda draft: draft.files.update({"Z.bin": b""}), "record-invalid")
case("log-missing", run, at("members", lambda members: members.pop(f"logs/{GRADING}.jsonl")), "file-missing")
case(
    "log-extra",
    run,
    at("members", lambda members: members | {"logs/shard-1.jsonl": members[LOG]}),
    "file-extra",
)
case("blob-extra", run, at("members", lambda members: members | {"blobs/" + "0" * 64: b""}), "file-extra")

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

# Verdicts and the score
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

# Releases
case("absence-unlisted", release, edit("question", withheld=True), "body-missing")
case("listed-body-present", release, edit("patch", withheld=False), "release-mismatch")
case(
    "release-of-another", release, at("release", lambda record: record.update(seal=OTHER)), "release-mismatch"
)
case(
    "copy-of-another-body",
    release,
    lambda d: d.release["redactions"][0].update(original=OTHER),
    "release-mismatch",
)
case(
    "copy-changed",
    release,
    lambda d: d.alter("members", lambda m: m | {d.copy: b"[REDACTED:named].py"}),
    "file-changed",
)
case("copy-dropped", release, at("members", lambda members: None), "file-missing")
case(
    "another-publisher",
    release,
    lambda draft: setattr(draft, "publishers", ["stranger"]),
    "publisher-untrusted",
)
case("release-record-changed", release, at("release envelope", another_payload), "signature-invalid")
case(
    "score-raised-in-release",
    release,
    at("receipt", lambda receipt: receipt.update(score="1")),
    "score-mismatch",
)
case("listed-file-present", released_files, at("members", lambda members: None), "file-extra")
unknown_file = {"path": "y", "reason": "private"}
case(
    "listed-file-unknown",
    released_files,
    lambda d: d.release["files"].append(unknown_file),
    "release-mismatch",
)


def leased():
    """The run, with its tool under a lease of one use. A second use is denied."""
    draft, state = run(), sha(b"ledger.leases/1\0")
    draft.plan["leased"] = ["bash"]
    asked = {"subject": "agent@1", "operation": "bash", "scope": sha(b'"/work"')}
    terms = {"kind": "ledger.lease/1", "max_uses": 1, **asked}
    issue = {"transition": "issue", "step": 1, "lease": sha(canonical(terms)), "terms": terms}
    use, entries = {"transition": "consume", "step": 2, "lease": issue["lease"], **asked}, []
    for label, request, left in [("issue", issue, 1), ("use", use, 0), ("again", dict(use), None)]:
        after = state if left is None else sha(b"ledger.leases/1\0" + state.encode() + canonical(request))
        reason = "use-budget-exhausted" if left is None else "lease-valid"
        ruling = {"reason": reason, "remaining": left or 0, "prior": state, "next": after}
        entries.append(e("lease", label, attempt=None if left else "a", request=request, ruling=ruling))
        state = after
    draft.insert("model", *entries)
    draft.entry("call")["permit"] = "use"
    return draft


def inside(label, part, **fields):
    return lambda draft: draft.entry(label)[part].update(fields)


def attached(name, data=b"not a timestamp"):
    return at("members", lambda members: members | {f"attachments/{name}.tsr": data})


case("lease-used-once", leased, lambda draft: None, says="lease-denied")
case("call-without-permit", leased, edit("call", permit=None), says="call-unpermitted")
case("lease-overspent", leased, inside("again", "ruling", reason="lease-valid"), "lease-ruling")
case("lease-state-skipped", leased, inside("use", "ruling", prior=OTHER), "lease-ruling")
case("lease-other-scope", leased, inside("use", "request", scope=OTHER), "lease-ruling")
case("lease-step-backwards", leased, inside("again", "request", step=1), "lease-step-backwards")
case("lease-misnamed", leased, inside("issue", "request", lease=OTHER), "lease-invalid")
case("lease-used-outside-attempt", leased, edit("again", attempt=None), "lease-invalid")
case("permit-denied", leased, edit("call", permit="again"), "permit-invalid")
case("permit-of-other-tool", leased, edit("call", tool="python"), "permit-invalid")
spent = e("tool-call", attempt="a", tool="bash", permit="use")
case("permit-spent-twice", leased, insert("call", spent), "permit-invalid")
case("verdict-of-absent-artifact", run, edit("verdict", artifact="other.diff"), "verdict-invalid")
case("timestamp-without-root", run, attached(sha(b"not a timestamp")[7:]), says="timestamp-unchecked")
case("timestamp-misnamed", run, attached(OTHER[7:]), "file-changed")
case("attachment-unknown", run, attached("notes"), "file-extra")
case("epoch-not-offered", run, planned(epoch=OTHER), says="epoch-unchecked")
case("contract-not-begun", run, planned(contract=OTHER), "contract-other")


def expectations():
    cases = {
        f"{name}.gcbundle": {"verdict": "failed" if fails else "verified"}
        | ({"fails": fails} if fails else {})
        | ({"says": says} if says else {})
        for name, (_, fails, says) in CASES.items()
    }
    return {"trust": [key_id("signer"), key_id("publisher")], "cases": cases}
