"""GenesisBench v0.1 bundles and run folders (docs/genesisbench.md).

Every verification imports this module, so the checks are imported only when they are needed.
"""

from typing import TYPE_CHECKING

from ledger.core.limits import DEFAULT_LIMITS, Limits
from ledger.formats.contract import Examination, Subject
from ledger.formats.documents import Documents

if TYPE_CHECKING:
    from ledger.formats.genesisbench.reader import CheckedBundle

BUNDLE_FORMAT = "genesisbench-bundle"
RUN_FORMAT = "genesisbench-run"
ARCHIVE_ROOT = "genesisbench-bundle"
GZIP_HEADER = bytes.fromhex("1f8b08000000000002ff")

_RUN_KIND = b'"genesis/genesisbench-execution-run-'
_SNIFF_BYTES = 1 << 20


def recognise(subject: Subject) -> str | None:
    if subject.is_folder:
        return RUN_FORMAT if _holds_run(subject) else None
    # The suffix and the header still speak for a bundle whose first member is damaged or foreign.
    named_so = subject.path.suffix == ".gcbundle" and subject.head.startswith(GZIP_HEADER)
    return BUNDLE_FORMAT if named_so or subject.archive_root == ARCHIVE_ROOT else None


def examine(subject: Subject, examination: Examination) -> None:
    from ledger.formats.genesisbench import reader

    reader.examine(subject, examination)


def check_bundle(
    data: bytes, documents: Documents | None = None, limits: Limits = DEFAULT_LIMITS
) -> "CheckedBundle":
    """The typed contents of a bundle that broke no rule. Its `findings` say what was not checked.

    Raises `VerificationError` for a bundle that breaks one, and `InputError` if there can be no verdict.
    """
    from ledger.formats.genesisbench import reader

    return reader.check_bundle(data, documents or Documents((), limits), limits)


def _holds_run(subject: Subject) -> bool:
    if subject.has_file("adapter.json") and subject.has_file("attempts/000/request.json"):
        return True
    tree = subject.folder()
    if (member := tree.file("run.json")) is None:
        return False
    with tree.open(member) as stream:
        return _RUN_KIND in stream.read(_SNIFF_BYTES)
