"""Our own evidence: bundles, run folders and signed folders."""

from ledger.bundle.blocks import MAGIC
from ledger.formats.contract import Examination, Subject
from ledger.manifests import layout

BUNDLE, RUN, FOLDER, PROOF = "ledger-bundle", "ledger-run", "ledger-folder", "ledger-proof"


def recognise(subject: Subject) -> str | None:
    if not subject.is_folder:
        head = subject.head[: len(MAGIC)]
        # A start that is cut short, or an archive that was made again, is still ours to explain.
        is_ours = (len(head) >= 4 and MAGIC.startswith(head)) or subject.archive_root == layout.ROOT
        return BUNDLE if is_ours else PROOF if _is_proof(subject) else None
    if subject.has_file(layout.MANIFEST):
        return FOLDER
    if _mentions(subject, layout.SEAL, b"application/vnd.ledger."):
        return FOLDER if subject.has_file(layout.INVENTORY) else RUN
    if _mentions(subject, layout.PLAN, b'"ledger.plan/') or subject.has_file(layout.log_path("shard-0")):
        return RUN
    return None


def examine(subject: Subject, examination: Examination) -> None:
    if examination.format == PROOF:
        from ledger.formats.native.proofs import examine_proof

        examine_proof(subject, examination)
    else:
        from ledger.formats.native.contents import read_contents

        read_contents(subject, examination).tree.close()


def _is_proof(subject: Subject) -> bool:
    """The keys are sorted, so one of these comes first, and the kind may be megabytes behind it."""
    start = subject.head[:64].removeprefix(b"\xef\xbb\xbf").lstrip(b"{ \t\r\n")
    if not start.startswith((b'"content"', b'"context"', b'"event"')):
        return False
    with subject.path.open("rb") as stream:
        stream.seek(max(subject.path.stat().st_size - subject.limits.record_bytes, 0))
        return b'"ledger.proof/1"' in stream.read()


def _mentions(subject: Subject, name: str, mark: bytes) -> bool:
    tree = subject.folder()
    member = tree.file(name)
    return member is not None and member.size <= tree.limits.record_bytes and mark in tree.read(member)
