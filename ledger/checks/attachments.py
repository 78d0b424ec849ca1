"""The timestamps that evidence carries. They authenticate themselves, so no signature covers them."""

from ledger.checks.files import Coverage
from ledger.core.digests import identity
from ledger.core.findings import Finding, failed
from ledger.core.limits import MAX_TOKEN_BYTES
from ledger.manifests import layout

MAX_TOKENS = 256


def read_tokens(coverage: Coverage, findings: list[Finding]) -> dict[str, bytes]:
    """Each is named by its digest. Anything else under `attachments/` stays unclaimed."""
    tokens: dict[str, bytes] = {}
    for member in coverage.tree.members_under(layout.ATTACHMENTS):
        if not layout.is_token(member.name) or member.kind != "file":
            continue
        if member.size > MAX_TOKEN_BYTES or len(tokens) == MAX_TOKENS:
            continue
        coverage.claim(member.name, findings)
        tokens[member.name] = data = coverage.tree.read(member)
        if layout.token_path(identity(data)) != member.name:
            findings.append(failed("file-changed", member.name, "its name is not its digest"))
    return tokens
