"""Recognising the evidence that is made of statements. A study holds runs, so this is not in `formats`."""

from importlib import import_module

from ledger.core.errors import InputError
from ledger.formats.contract import Examination, Subject
from ledger.manifests import layout

FOLDERS = {layout.EPOCHS: "ledger-epochs", layout.STUDY: "ledger-study", layout.LINEAGE: "ledger-lineage"}
"""The format of a folder that has this statement."""

_FILES = {"ledger.epochs/1": "ledger-epochs", "ledger.scorer-report/1": "ledger-scorer-report"}
_EXAMINERS = {
    "ledger-epochs": ("ledger.formats.native.epochs", "examine_epochs"),
    "ledger-openings": ("ledger.formats.native.epochs", "examine_openings"),
    "ledger-scorer-report": ("ledger.formats.native.scorers", "examine_report"),
    "ledger-study": ("ledger.audit.studies.checking", "examine_study"),
    "ledger-lineage": ("ledger.audit.studies.lineage_checking", "examine_lineage"),
}


def recognise(subject: Subject) -> str | None:
    if subject.is_folder:
        claimed = [name for name in FOLDERS if _is_statement(subject, name)]
        others = [name for name in (layout.MANIFEST, layout.SEAL) if subject.has_file(name)]
        if len(claimed) > 1:
            raise InputError(f"{subject.path} holds both {claimed[0]} and {claimed[1]}", "keep them apart")
        return FOLDERS[claimed[0]] if claimed and not others else None
    if subject.head.startswith(b'{"epoch":"sha256:') and b'"ledger.openings/1"' in subject.head[:200]:
        return "ledger-openings"
    if not _looks_signed(subject.head):
        return None
    from ledger.manifests.statements import kind_in

    subject.limits.enforce("table_bytes", subject.path.stat().st_size, subject.path.name)
    if (kind := kind_in(subject.path.read_bytes(), subject.path.name)) not in _FILES:
        hint = "give the folder that holds it all; or a newer version of ledger may read it"
        raise InputError(f"{subject.path} is a {kind!r}, which cannot be verified by itself", hint)
    return _FILES[kind]


def examine(subject: Subject, examination: Examination) -> None:
    module, function = _EXAMINERS[examination.format]
    getattr(import_module(module), function)(subject, examination)


def _is_statement(subject: Subject, name: str) -> bool:
    tree = subject.folder()
    if (member := tree.file(name)) is None:
        return False
    with tree.open(member) as stream:
        return _looks_signed(stream.read(256))


def _looks_signed(head: bytes) -> bool:
    """Also if an editor has saved it again, which is ours to explain."""
    return head[:256].translate(None, b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(layout.STATEMENT_MAGIC)
