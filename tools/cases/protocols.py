"""Leases, timestamps, and the records that a plan binds."""

from tools.cases.changes import attached, case, edit, insert, inside, planned, remove
from tools.cases.drafts import OTHER, e, leased, run
from tools.forge import sha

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
case("lease-unused", leased, remove("use", "again", "call", "result"), says="scope-stated")
