"""What else may lie in a folder of statements, which is usually kept in git beside a README."""

from collections.abc import Sequence

from ledger.checks.attachments import read_tokens
from ledger.checks.files import Coverage
from ledger.core.durable import TEMPORARY_PREFIX
from ledger.core.findings import Finding, failed, note
from ledger.manifests import layout
from ledger.manifests.inventory import litter_notes
from ledger.manifests.names import is_litter


def check_rest(coverage: Coverage, closed: Sequence[str], findings: list[Finding]) -> dict[str, bytes]:
    """Gives the folder's timestamps. The sections in `closed` hold nothing that has not been claimed."""
    tokens = read_tokens(coverage, findings)
    for member in coverage.unclaimed():
        if member.name == ".gitattributes":
            continue
        if is_litter(member.name) or f"/{TEMPORARY_PREFIX}" in f"/{member.name}":
            findings += litter_notes([member.name])
        elif member.name.startswith((*closed, layout.ATTACHMENTS)):
            findings.append(failed("file-extra", member.name, "this file is here, and no record names it"))
        else:
            findings.append(
                note("file-unrecorded", member.name, "in the folder, but no part of the evidence")
            )
    return tokens
